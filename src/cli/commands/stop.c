/* jobmon stop */
#include "control/stop.h"

#include "base/clock.h"
#include "cli/job_summary.h"
#include "cli/message.h"
#include "control/bounded.h"
#include "control/cylc_message.h"
#include "spool/summary_mark.h"

static const struct option_spec stop_options[] = {
    {"dir", "DIR", "the job folder, as given to start (default: this job's, in the spool)"},
    {"job-id", "ID", "the job's id, as given to start"},
    {"exit-status", "N", "record the job's exit status, from 0 to 255"},
    {"cylc-message", NULL, "send the figures to Cylc, as its own profiler does"},
    {"sysroot", "DIR", "as given to start"},
    {0},
};

/* Returns whether it was a failure. */
static bool warn_of(int result, const struct error *error)
{
    if (result < 0)
        say_warning("%s", error->text);
    return result < 0;
}

static int print_summary(const struct invocation *invocation, const char *dir, struct error *error)
{
    const struct settings *settings = &invocation->settings;
    char text[SUMMARY_TEXT_SIZE];
    if (!settings->summary && (option_given(invocation, "summary") || !summary_is_due(dir)))
        return 0;
    int result = job_summary_format(dir, NULL, &settings->findings, text, error);
    if (result < 0)
        return error_wrap(error, result, "no summary");
    if (summary_take_turn(dir))
        say_text(text);
    return 0;
}

static int stop(const struct invocation *invocation)
{
    struct stop_request request = {
        /* The search starts at the bounding parent, which is the script itself after an exec. */
        .caller = getppid(),
        .dir = option_filled(invocation, "dir"),
        .spool_dir = invocation->settings.spool_dir,
        .job_id = option_filled(invocation, "job-id"),
        .sysroot = option_filled(invocation, "sysroot"),
        .cgroup_root = invocation->settings.cgroup_root,
        .exit_status = UNKNOWN,
        .deadline_ms = clock_uptime_ms() + MONITOR_WAIT_MS,
    };
    if (option_filled(invocation, "exit-status") &&
        option_count(invocation, "exit-status", 255, &request.exit_status) != 0)
        return EXIT_USAGE;

    struct folder_list folders;
    struct error error;
    bool failed = warn_of(stop_find_folders(&request, &folders, &error), &error);
    for (size_t i = 0; i < folders.count; i++)
        failed |= warn_of(stop_folder(&request, folders.paths[i], &error), &error);
    for (size_t i = 0; i < folders.count; i++)
        failed |= warn_of(print_summary(invocation, folders.paths[i], &error), &error);
    if (folders.count && option_given(invocation, "cylc-message"))
        failed |= warn_of(cylc_message_send(folders.paths[0], request.deadline_ms, &error), &error);
    folder_list_free(&folders);
    return failed || invocation->setting_problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int64_t stop_limit_ms(const struct invocation *invocation)
{
    (void)invocation;
    return JOB_WAIT_MS;
}

const struct command stop_command = {
    .name = "stop",
    .summary = "Take a last sample, and record the job's exit status",
    .description =
        "Asks this job's monitor for a last sample and waits for it, 5 seconds at most. The exit "
        "status is recorded even if the monitor is dead. This command is optional: without it the "
        "monitor ends with the script, and takes the status from the kernel. Before Linux 6.15 "
        "that can fail, which leaves the state 'ended'.\n"
        "Report success from the script's last line, not from a trap: a shell that is cancelled "
        "runs its EXIT trap with $? still 0.\n"
        "With --summary, here or on start, it prints on stderr what the job used, once.\n"
        "It never fails a job: on any failure but wrong usage it warns and exits with 0.",
    .example = "set -e\n"
               "jobmon start\n"
               "trap 'status=$?; [ $status = 0 ] || jobmon stop --exit-status $status' EXIT\n"
               "./model\n"
               "jobmon stop --exit-status 0",
    .options = {stop_options, strict_option},
    .settings = "spool_dir summary",
    .serves_a_job = true,
    .limit_ms = stop_limit_ms,
    .run = stop,
};
