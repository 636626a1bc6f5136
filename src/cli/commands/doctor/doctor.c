/* jobmon doctor: what jobmon finds here, and why. */
#include "cli/commands/doctor/doctor.h"

#include "cli/message.h"
#include "cli/monitor_options.h"
#include "cli/reading.h"

static const struct option_spec options[] = {
    {"source", "auto|cgroup|proc", "as for start: what would be measured with this choice"},
    {"cgroup", "PATH", "examine exactly this cgroup, spelt as in /proc/PID/cgroup"},
    {"pid", "PID", "the job's first process (default: the parent; 0: none)"},
    {"sysroot", "DIR", "examine DIR/proc and DIR/sys"},
    {"strict", NULL, "exit 1 if there is any problem"},
    {0},
};

static int run(const struct invocation *invocation)
{
    struct tags tags;
    struct monitor_request request;
    int status = monitor_request_from_options(invocation, &tags, &request);
    if (status != 0)
        return status;

    struct sheet sheet;
    sheet_begin(&sheet, option_text(invocation, "format", "table"));
    bool can_measure = doctor_check_job(&sheet, &request);
    doctor_check_setup(&sheet, &invocation->settings);
    if (sheet_end(&sheet) < 0)
        return say_failure(&sheet.error);
    bool is_refused = sheet.problem_count > 0 && option_given(invocation, "strict");
    return can_measure && !is_refused ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "show what jobmon finds here, and why",
    .description =
        "Shows what 'jobmon start' would measure in this place: the scheduler, the directory that "
        "counts as the job and why, each controller's version and path, the limits, the "
        "counters that this kernel has, the GPUs and the energy meters. It also shows the "
        "settings, and whether the spool and the "
        "database can be used. Each problem comes with its remedy. It changes nothing.\n"
        "Run it inside a job to see what a job gets. CSV has a row of key and value for each fact, "
        "and JSON is one object. The exit status is 1 if nothing can be measured.",
    .example = "jobmon doctor\n"
               "srun --mem=1G jobmon doctor   # as a Slurm job sees it",
    .options = {options, format_options},
    .settings = "cgroup_root cgroup_parent spool_dir database gpu",
    .run = run,
};
