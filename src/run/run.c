/* Ties together the command, its cgroup and its monitor. */
#include "run/run.h"

#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/detach.h"
#include "control/launch.h"
#include "control/stop.h"
#include "proc/process.h"
#include "proc/rusage_peak.h"
#include "run/cgroup.h"
#include "run/step.h"

/* The longest that a hung monitor can delay the command. */
enum {
    START_TIMEOUT_MS = 500,
    FINISH_TIMEOUT_MS = 3000,
};

struct run {
    const struct run_request *request;
    const struct warner *warner;
    struct monitor_request monitor;
    struct inheritance inheritance;
    struct made_cgroup *cgroup; /* or NULL */
    struct run_child child;
    struct monitor_link link;
};

/* Points the monitor at the keeper's process tree, and at the command's cgroup if it has one. */
static void set_monitor_target(struct run *run)
{
    struct target_request *target = &run->monitor.target;
    target->is_run = true;
    target->command_name = basename(run->request->command[0]);
    target->command = run->request->command;
    target->watched = run->child.keeper;
    if (target->cgroup)
        target->source = CHOOSE_CGROUP;
    if (run->cgroup && target->source != CHOOSE_PROC) {
        target->source = CHOOSE_AUTO;
        target->cgroup = cgroup_made_path(run->cgroup);
    }
}

/* Fails only if there is no pid left for the monitor, and the command could have all that are. */
static int start_monitor(struct run *run, struct error *error)
{
    set_monitor_target(run);
    int result = monitor_launch(&run->monitor, &run->link, error);
    if (result < 0)
        run->link.fd = -1;
    else
        result = monitor_await_start(&run->link, START_TIMEOUT_MS, run->warner, error);
    if (result == 0 || result == -ETIMEDOUT)
        return 0;
    close_fd(&run->link.fd);
    if (result == -EAGAIN && !cgroup_has_limits(&run->request->limits))
        return result;
    warner_say(run->warner, "running without a monitor: %s", error->text);
    return 0;
}

static int64_t microseconds(struct timeval time)
{
    return (int64_t)time.tv_sec * 1000 * 1000 + time.tv_usec;
}

static struct command_outcome outcome_of(const struct child_exit *child, int64_t spike_bytes)
{
    int status = child->wait_status;
    return (struct command_outcome){
        .exit_status = process_exit_status(status),
        .wall_ms = child->wall_ms,
        .user_us = child->has_usage ? microseconds(child->usage.ru_utime) : UNKNOWN,
        .system_us = child->has_usage ? microseconds(child->usage.ru_stime) : UNKNOWN,
        .major_faults = child->has_usage ? child->usage.ru_majflt : UNKNOWN,
        .spike_bytes = spike_bytes,
    };
}

/* Without a monitor, the summary has only what wait4() reported. */
static void summarize_outcome(const struct run *run, const struct command_outcome *outcome,
                              struct monitor_summary *summary)
{
    const struct target_request *target = &run->monitor.target;
    struct job *job = &summary->job;
    summary->dir[0] = '\0';
    summary->late_rss_bytes = UNKNOWN;
    job_clear(job);
    TEXT_COPY(job->name, target->name ? target->name : target->command_name);
    job->wall_ms = outcome->wall_ms;
    if (is_known(outcome->user_us)) {
        job->totals[METRIC_CPU_USER] = outcome->user_us / 1000;
        job->totals[METRIC_CPU_SYSTEM] = outcome->system_us / 1000;
        job->totals[METRIC_CPU] = (outcome->user_us + outcome->system_us) / 1000;
    }
}

struct status_to_record {
    struct stop_request request;
    const char *dir;
};

static void record_status(void *context)
{
    const struct status_to_record *pending = context;
    struct error unused;
    stop_folder(&pending->request, pending->dir, &unused);
}

/* The OOM killer may take the monitor too. The status is then recorded as `stop` does it. */
static void record_status_without_monitor(const struct run *run, int64_t exit_status)
{
    struct status_to_record pending = {
        .request = {.cgroup_root = run->monitor.target.cgroup_root,
                    .sysroot = run->monitor.target.sysroot,
                    .exit_status = exit_status},
        .dir = run->link.dir,
    };
    if (pending.dir[0])
        call_detached(record_status, &pending, FINISH_TIMEOUT_MS);
}

static void finish_monitor(struct run *run, const struct command_outcome *outcome,
                           struct monitor_summary *summary)
{
    struct error error;
    int result = -ENOTCONN;
    if (run->link.fd >= 0 && (result = monitor_finish(&run->link, outcome, FINISH_TIMEOUT_MS,
                                                      summary, run->warner, &error)) < 0)
        warner_say(run->warner, "%s", error.text);
    if (result == -EPIPE)
        record_status_without_monitor(run, outcome->exit_status);
    if (result < 0)
        summarize_outcome(run, outcome, summary);
    close_fd(&run->link.fd);
}

static void measure_command(struct run *run, struct run_result *result)
{
    const struct target_request *target = &run->monitor.target;
    struct page_counts pages = page_counts_read();
    run_child_follow(&run->child, &result->child);
    int64_t ended_ms = clock_uptime_ms();
    pages = page_counts_since(&pages);

    bool measures_proc = !target->cgroup && !target->sysroot && target->source != CHOOSE_CGROUP;
    int64_t spike_bytes = rusage_peak_bytes(&result->child.largest, &pages, sysconf(_SC_PAGESIZE));
    struct command_outcome outcome =
        outcome_of(&result->child, measures_proc ? spike_bytes : UNKNOWN);
    finish_monitor(run, &outcome, &result->summary);
    if (result->child.was_executed)
        run_report_step(&run->request->monitor, &result->summary.job, ended_ms);
}

/* Leaves the command waiting for its release. */
static int prepare(struct run *run, const struct command_exec *exec, struct error *error)
{
    bool has_limits = cgroup_has_limits(&run->request->limits);
    struct made_cgroup *named = run_wants_cgroup(run->request) ? cgroup_made_new() : NULL;
    int result = run_child_prepare(&run->child, exec, named, !has_limits, error);
    if (result < 0) {
        cgroup_made_free(named);
        return result;
    }
    run->cgroup = named;
    result = run_cgroup_enter(run->request, &run->cgroup, run->child.command, run->warner, error);
    return result < 0 ? result : start_monitor(run, error);
}

int run_monitored(const struct run_request *request, struct run_result *result,
                  const struct warner *warner, struct error *error)
{
    struct run run = {.request = request, .warner = warner, .monitor = request->monitor};
    const struct command_exec exec = {request->command, &run.inheritance, request->on_exec_failure};
    inheritance_take(&run.inheritance);
    int status = prepare(&run, &exec, error);
    if (status == 0)
        measure_command(&run, result);
    run_cgroup_remove(&run.cgroup, warner);
    run_child_close(&run.child);
    if (status == 0 || cgroup_has_limits(&request->limits))
        return status;

    /* With no process or descriptor to spare, the command can still replace this process. */
    warner_say(warner, "running without a monitor: %s",
               status == -EAGAIN ? "too few processes are left under pids.max or ulimit -u"
                                 : error->text);
    result->child = (struct child_exit){.wait_status = W_EXITCODE(exec_command(&exec), 0)};
    return 0;
}
