/* The command table, and the way from a command line to one of its rows. */
#include <string.h>

#include "build_config.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/late_summary.h"
#include "cli/message.h"
#include "config/settings_apart.h"
#include "control/bounded.h"
#include "monitor/plan.h"
#include "proc/tree.h"

extern const struct command start_command, watch_command, mark_command, stop_command, run_command,
    load_command, report_command, show_command, top_command, suggest_command, compare_command,
    digest_command, prune_command, doctor_command, config_command;

const struct command *const commands[] = {
    &start_command, &watch_command,   &mark_command,    &stop_command,
    &run_command,   &load_command,    &report_command,  &show_command,
    &top_command,   &suggest_command, &compare_command, &digest_command,
    &prune_command, &doctor_command,  &config_command,  NULL,
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    }
    return NULL;
}

/* It serves a job, and not from a child that can be left behind. So it bounds each wait itself. */
static bool job_waits_for(const struct command *command)
{
    return command->operands_are_a_command;
}

static int load_settings(struct invocation *invocation)
{
    bool forgiving = invocation->command->serves_a_job;
    const char *file = option_text(invocation, "config", NULL);
    const struct warner *warner = forgiving ? &stderr_warnings : &stderr_problems;
    int problems = job_waits_for(invocation->command)
                       ? settings_load_apart(&invocation->settings, file, warner)
                       : settings_load(&invocation->settings, file, warner);
    if (problems < 0)
        say("cannot read the settings: %s", strerror(-problems));
    if (problems != 0 && !forgiving)
        return EXIT_FAILURE;
    invocation->setting_problems = problems < 0 ? 1 : problems;
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        const char *flag = setting_key(setting)->flag;
        const char *value = option_text(invocation, flag, NULL);
        struct error error;
        int result = value ? settings_apply_flag(&invocation->settings, setting, value, &error) : 0;
        if (result == 0)
            continue;
        error_format_prefix(&error, "--%s", flag);
        /* Other failures, such as a working directory that was deleted, are not the user's. */
        if (result == -EINVAL || result == -ERANGE || result == -E2BIG || result == -ENAMETOOLONG)
            return say_usage(invocation, "%s", error.text);
        if (!forgiving)
            return say_failure(&error);
        say_warning("%s", error.text);
        invocation->setting_problems++;
    }
    return 0;
}

/*
 * After `jobmon start &`, the script may be gone before we ask for our parent. The answer is then
 * init or a subreaper, which must not be watched: it does not share our session or group.
 */
static pid_t parent_unless_adopted(void)
{
    pid_t self = getpid();
    pid_t parent = getppid();
    bool other_session = getsid(0) != self && getsid(parent) != getsid(0);
    bool other_group = getpgrp() != self && getpgid(parent) != getpgrp();
    return parent > 0 && (other_session || (parent == 1 && other_group)) ? self : parent;
}

static int run_with_settings(void *context)
{
    struct invocation *invocation = context;
    int status = load_settings(invocation);
    if (status == 0)
        status = invocation->command->run(invocation);
    settings_free(&invocation->settings);
    return status;
}

const struct option_spec strict_option[] = {
    {"strict", NULL, "exit with 1 if anything fails, where the default is a warning and 0"},
    {0},
};

static int run_within_limit(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    int status =
        run_bounded(command->name, run_with_settings, invocation, command->limit_ms(invocation));
    if (status == EXIT_SUCCESS || status == EXIT_USAGE)
        return status;
    return option_given(invocation, "strict") ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int invoke(const struct command *command, char **arguments)
{
    struct invocation invocation = {.command = command, .parent = parent_unless_adopted()};
    if (job_waits_for(command))
        say_within_bounds();
    int status = arguments_parse(&invocation, arguments);
    if (status == 0 && option_given(&invocation, "help"))
        help_print_command(command, stdout);
    else if (status == 0 && command->limit_ms)
        status = run_within_limit(&invocation);
    else if (status == 0)
        status = run_with_settings(&invocation);
    return status;
}

static int dispatch(char **arguments)
{
    const char *word = arguments[0];
    if (!word) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(word, "--version") == 0) {
        puts("jobmon " JOBMON_VERSION);
        return EXIT_SUCCESS;
    }
    bool wants_help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    if (wants_help && !arguments[1]) {
        help_print_overview(stdout);
        return EXIT_SUCCESS;
    }
    const char *name = arguments[wants_help];
    const struct command *command = find_command(name);
    if (!command && name[0] == '-')
        return say_usage(NULL, "the command comes first, then options such as '%.80s'", name);
    if (!command)
        return say_usage(NULL, "unknown command '%.80s'", name);
    return invoke(command, wants_help ? (char *[]){"--help", NULL} : arguments + 1);
}

int main(int argc, char **argv)
{
#ifdef JOBMON_STATIC
    /* The static build is one file, which runs itself again as the polling program. */
    if (argc > 0 && strcmp(argv[0], MONITOR_PROCESS_NAME) == 0)
        return monitor_main(argc, argv);
#endif
    if (argc > 0 && strcmp(argv[0], SUMMARY_PROCESS_NAME) == 0)
        return late_summary_main(argc, argv);
    int status = dispatch(argc > 0 ? argv + 1 : argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != EXIT_FAILURE) {
        say("cannot write the output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
