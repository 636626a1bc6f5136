/* `jobmon run`: runs a command under a monitor. */
#include <string.h>
#include <sys/wait.h>

#include "base/detach.h"
#include "cli/commands/run/summary.h"
#include "cli/message.h"
#include "cli/monitor_options.h"
#include "control/stop.h"
#include "proc/rusage_peak.h"
#include "run/cgroup.h"

/* All that a monitor which hangs can cost the command. */
enum {
    START_TIMEOUT_MS = 500,
    FINISH_TIMEOUT_MS = 3000,
};

struct run {
    const struct invocation *invocation;
    struct monitor_request request;
    struct inheritance inheritance;
    struct run_cgroup cgroup;
    struct run_child child;
    struct monitor_link link;
};

static void start_monitor(struct run *run)
{
    struct error error;
    run->request.target.watched = run->child.keeper;
    int result = monitor_launch(&run->request, &run->link, &error);
    if (result < 0)
        run->link.fd = -1;
    else
        result = monitor_await_start(&run->link, START_TIMEOUT_MS, &stderr_warnings, &error);
    if (result < 0 && result != -ETIMEDOUT) {
        say_warning("running without a monitor: %s", error.text);
        close_fd(&run->link.fd);
    }
}

static int64_t microseconds(struct timeval time)
{
    return (int64_t)time.tv_sec * 1000 * 1000 + time.tv_usec;
}

static struct command_outcome outcome_of(const struct run_result *result, int64_t spike_bytes)
{
    int status = result->wait_status;
    return (struct command_outcome){
        .exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .wall_ms = result->wall_ms,
        .user_us = result->has_usage ? microseconds(result->usage.ru_utime) : UNKNOWN,
        .system_us = result->has_usage ? microseconds(result->usage.ru_stime) : UNKNOWN,
        .major_faults = result->has_usage ? result->usage.ru_majflt : UNKNOWN,
        .spike_bytes = spike_bytes,
    };
}

/* What is known without a monitor. */
static void summarize_outcome(const struct run *run, const struct command_outcome *outcome,
                              struct monitor_summary *summary)
{
    const struct target_request *target = &run->request.target;
    struct job *job = &summary->job;
    summary->dir[0] = '\0';
    job_clear(job);
    TEXT_COPY(job->name, target->name ? target->name : target->command_name);
    job->wall_ms = outcome->wall_ms;
    if (is_known(outcome->user_us)) {
        job->totals[METRIC_CPU_USER] = outcome->user_us / 1000;
        job->totals[METRIC_CPU_SYSTEM] = outcome->system_us / 1000;
        job->totals[METRIC_CPU] = (outcome->user_us + outcome->system_us) / 1000;
    }
}

struct late_status {
    struct stop_request request;
    const char *dir;
};

static void record_late_status(void *context)
{
    const struct late_status *late = context;
    struct error unused;
    stop_folder(&late->request, late->dir, &unused);
}

/* A monitor can be killed, for memory as much as the command can. `stop` knows what to do then. */
static void stand_in_for_monitor(const struct run *run, int64_t exit_status)
{
    struct late_status late = {
        .request = {.cgroup_root = run->request.target.cgroup_root,
                    .sysroot = run->request.target.sysroot,
                    .exit_status = exit_status},
        .dir = run->link.dir,
    };
    if (late.dir[0])
        call_detached(record_late_status, &late, FINISH_TIMEOUT_MS);
}

static void finish_monitor(struct run *run, const struct command_outcome *outcome,
                           struct monitor_summary *summary)
{
    struct error error;
    int result = -ENOTCONN;
    if (run->link.fd >= 0 && (result = monitor_finish(&run->link, outcome, FINISH_TIMEOUT_MS,
                                                      summary, &stderr_warnings, &error)) < 0)
        say_warning("%s", error.text);
    if (result == -EPIPE)
        stand_in_for_monitor(run, outcome->exit_status);
    if (result < 0)
        summarize_outcome(run, outcome, summary);
    close_fd(&run->link.fd);
}

/* Returns the command's wait status. */
static int measure_command(struct run *run)
{
    const struct target_request *target = &run->request.target;
    struct run_result result;
    struct monitor_summary summary;
    start_monitor(run);
    struct page_counts pages = page_counts_read();
    run_child_follow(&run->child, &result);
    pages = page_counts_since(&pages);

    bool measures_proc = !target->cgroup && !target->sysroot && target->source != CHOOSE_CGROUP;
    int64_t spike_bytes = rusage_peak_bytes(&result.largest, &pages, sysconf(_SC_PAGESIZE));
    struct command_outcome outcome = outcome_of(&result, measures_proc ? spike_bytes : UNKNOWN);
    finish_monitor(run, &outcome, &summary);
    run_cgroup_remove(&run->cgroup);
    run_child_dismiss(&run->child);
    if (result.was_executed && !option_given(run->invocation, "quiet"))
        run_summary_print(&summary, &result, &run->invocation->settings.findings);
    return result.wait_status;
}

/* With no process or descriptor to spare, the command can still take this one's place. */
static int run_unmeasured(struct run *run, const struct error *error)
{
    run_cgroup_remove(&run->cgroup);
    if (run->cgroup.has_limits)
        return say_failure(error);
    say_warning("running without a monitor: %s", error->text);
    inheritance_restore(&run->inheritance);
    return exec_command(run->invocation->operands);
}

static int run_run(const struct invocation *invocation)
{
    struct run run = {.invocation = invocation};
    struct target_request *target = &run.request.target;
    char **command = invocation->operands;
    struct tags tags;
    struct error error;
    int status = monitor_request_from_options(invocation, &tags, &run.request);
    if (status != 0)
        return status;
    target->is_run = true;
    target->command_name = basename(command[0]);
    if (target->cgroup)
        target->source = CHOOSE_CGROUP;

    inheritance_take(&run.inheritance);
    if ((status = run_cgroup_make(invocation, target, &run.cgroup)) != 0)
        return status;
    if (run_child_prepare(&run.child, command, &run.inheritance, run.cgroup.made, &error) < 0)
        return run_unmeasured(&run, &error);
    if ((status = run_cgroup_enter(&run.cgroup, run.child.command, target)) != 0) {
        run_child_dismiss(&run.child);
        return status;
    }
    status = measure_command(&run);
    if (WIFSIGNALED(status))
        die_by_signal(WTERMSIG(status));
    return WEXITSTATUS(status);
}

static const struct option_spec run_options[] = {
    {"quiet", NULL, "print no summary"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .summary = "Run a command, and say what it used",
    .description =
        "Runs COMMAND under a monitor, as time(1) would, and prints a summary on stderr. The "
        "command keeps its descriptors, environment, terminal and signals, and run ends as it "
        "did: with its status, by its signal, or with 126 or 127 if it cannot be run.\n"
        "With cgroup_parent set, the command gets a cgroup of its own, to which the limits "
        "apply; a limit that cannot apply is an error. Otherwise the command and all that it "
        "starts are measured through /proc. Steps of srun lie outside both: for a whole job, use "
        "'jobmon start' or --source cgroup.",
    .example = "jobmon run -- make -j8\n"
               "jobmon run --cgroup-parent /jobs --memory-limit 2G --cpu-limit 1.5 -- ./model",
    .options = {run_options, limit_options, monitor_options},
    .settings = MONITOR_SETTINGS " cgroup_parent",
    .serves_a_job = true,
    .operands_are_a_command = true,
    .run = run_run,
};
