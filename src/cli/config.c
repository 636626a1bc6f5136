/* jobmon config: prints the settings in force. */
#include "cli/message.h"

static const struct option_spec options[] = {
    {"verbose", NULL, "also say where each value came from"},
    {0},
};

static int run(const struct invocation *invocation)
{
    settings_print(&invocation->settings, option_given(invocation, "verbose"), stdout);
    return EXIT_SUCCESS;
}

const struct command config_command = {
    .name = "config",
    .summary = "print the settings in force",
    .description =
        "Prints the settings in force, a 'key = value' line each. The output is a valid config "
        "file.\n"
        "A flag beats its variable (JOBMON_INTERVAL for --interval), which beats "
        "$XDG_CONFIG_HOME/jobmon/jobmon.conf, which beats the site's jobmon.conf. --config or "
        "JOBMON_CONFIG takes the place of both files. A bad line or variable is named, and the "
        "exit status is then 1.",
    .example = "jobmon config --verbose\n"
               "jobmon config --config new.conf   # check a file before installing it",
    .options = {options},
    .settings = "cgroup_root cgroup_parent interval spool_dir database stall_after on_stall "
                "on_stall_timeout stall_command_lines",
    .run = run,
};
