/* jobmon start */
#include <string.h>

#include "cli/late_summary.h"
#include "cli/message.h"
#include "cli/monitor_options.h"
#include "control/all_nodes.h"
#include "control/bounded.h"
#include "spool/summary_mark.h"

static const struct option_spec start_options[] = {
    {"all-nodes", NULL, "also put a monitor on each other node of a Slurm job"},
    {0},
};

static int start(const struct invocation *invocation)
{
    struct tags tags;
    struct monitor_request request;
    struct monitor_link link;
    struct error error;
    if (monitor_request_from_options(invocation, &tags, &request) != 0)
        return EXIT_USAGE;
    request.starter = getppid();
    const struct settings *settings = &invocation->settings;
    /* This process writes to a pipe. Its parent has the real stderr. */
    if (settings->summary)
        request.summary_order = late_summary_order(request.starter, &settings->findings);
    int result = monitor_launch(&request, &link, &error);
    free((char *)request.summary_order.start);
    if (result == 0)
        result = monitor_await_start(&link, 2 * JOB_WAIT_MS, &stderr_warnings, &error);
    close_fd(&link.fd);
    int marked = result == 0 && settings->summary ? summary_mark_due(link.dir) : 0;
    if (marked < 0)
        say_warning("cannot write to %s: %s; end the job with 'jobmon stop --summary'", link.dir,
                    strerror(-marked));
    if (result < 0)
        say_warning("%s", error.text);
    /* A site's prolog may have started this node's monitor, and the others are still wanted. */
    if ((result == 0 || result == -EALREADY) && option_given(invocation, "all-nodes") &&
        all_nodes_start(invocation->options, invocation->option_count, &error) < 0) {
        say_warning("%s", error.text);
        return EXIT_FAILURE;
    }
    return result < 0 || invocation->setting_problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int64_t start_limit_ms(const struct invocation *invocation)
{
    (void)invocation;
    return JOB_WAIT_MS;
}

const struct command start_command = {
    .name = "start",
    .summary = "Monitor this job in the background",
    .description =
        "Takes a first sample, leaves a monitor in the background, and returns. The monitor ends "
        "when the script that ran this command does, and records its exit status: always from "
        "Linux 6.15, and before that when it is quick enough.\n"
        "It never fails a job: on any failure but wrong usage it warns and exits with 0, after 5 "
        "seconds at most. Later messages go to jobmon.log in the job folder.\n"
        "With --summary, 'jobmon stop' prints what the job used. Without a stop, the summary is "
        "added to stderr just after the script's end, if that is a file and nothing kills the "
        "monitor first. Slurm does, so end the script with 'jobmon stop' there.\n"
        "--all-nodes adds a step named jobmon, which takes no resources from the job and ends with "
        "it. The other nodes' monitors get the same options. If --dir has no %h, their folders are "
        "DIR/HOST.",
    .example = "#!/bin/bash\n"
               "#SBATCH --mem=8G\n"
               "jobmon start --tag version=2\n"
               "srun ./model",
    .options = {monitor_options, lifetime_options, start_options, strict_option},
    .settings = MONITOR_SETTINGS " summary",
    .serves_a_job = true,
    .limit_ms = start_limit_ms,
    .run = start,
};
