/* Reads the signs of progress, and starts the reporter at a stall. */
#include "monitor/stall_watch.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cgroup/events.h"
#include "monitor/stall_report.h"

/* For the snapshot, on top of on_stall's own limit. */
enum {
    REPORTER_GRACE_MS = 30000
};

/* A file that is not there yet has a stamp too: a job that never writes it makes no progress. */
static int64_t progress_stamp(const char *path)
{
    struct stat file = {0};
    if (!path[0])
        return UNKNOWN;
    if (stat(path, &file) < 0)
        return 0;
    const int64_t parts[] = {(int64_t)file.st_ino, file.st_size, file.st_mtim.tv_sec,
                             file.st_mtim.tv_nsec};
    return (int64_t)(hash_bytes(HASH_START, parts, sizeof parts) >> 1);
}

static void read_process_activity(struct probe *probe, struct progress_signs *signs)
{
    struct proc_activity activity;
    struct proc_tree *tree = probe_tree(probe, NULL);
    if (tree && proc_tree_activity(tree, &activity) == 0) {
        signs->process_io_bytes = activity.io_bytes;
        signs->was_suspended |= activity.is_suspended;
    }
    signs->was_suspended |= cgroup_is_frozen(&probe->target->cgroups);
}

static struct progress_signs cheap_signs(const struct stall_watch *watch, const struct plan *plan,
                                         const struct stall_poll *poll)
{
    /*
     * The cgroup counts the monitor's own writes to its folder. So its device writes count as
     * progress only if the monitor is outside it, or /proc/PID/io cannot be read.
     */
    const struct target *target = &plan->target;
    bool can_read_processes =
        target->proc_fd >= 0 && (target->members_fd >= 0 || target->tree_root);
    int64_t device_io_bytes = sample_get(poll->totals, METRIC_IO_READ);
    if (!target->monitor_is_inside || !can_read_processes)
        device_io_bytes = add_known(device_io_bytes, sample_get(poll->totals, METRIC_IO_WRITE));
    return (struct progress_signs){
        .at_ms = poll->at_ms,
        .cpu_us = poll->cpu_us,
        .device_io_bytes = device_io_bytes,
        .process_io_bytes = UNKNOWN,
        .progress_stamp = progress_stamp(plan->progress_file),
        .was_suspended = watch->was_suspended,
        .reporter_has_run = watch->reporter_has_run,
        .gpus = poll->gpus,
    };
}

static void start_reporter(struct stall_watch *watch, const struct plan *plan, struct probe *probe,
                           const struct stall_poll *poll)
{
    if (watch->reporter || poll->dir_fd < 0)
        return;
    pid_t child = stall_report_start(plan, probe_tree(probe, NULL), poll->dir_fd,
                                     sample_get(poll->latest, METRIC_RSS));
    watch->reporter = MAX(child, 0);
    watch->reporter_deadline_ms = poll->at_ms + plan->on_stall_timeout_ms + REPORTER_GRACE_MS;
    watch->reporter_has_run = true;
}

bool stall_watch_poll(struct stall_watch *watch, struct plan *plan, struct probe *probe,
                      const struct stall_poll *poll)
{
    struct job *job = &plan->target.job;
    if (!plan->stall_after_ms || !is_known(poll->cpu_us))
        return false;
    if (!watch->has_begun) {
        struct progress_signs first = cheap_signs(watch, plan, poll);
        stall_init(&watch->tracker, plan->stall_after_ms, &first);
        job->stalled_ms = job->stalls = 0;
        watch->has_begun = true;
        watch->last_poll_ms = poll->at_ms;
        return false;
    }
    /* A scheduler that suspends the job stops its monitor too, so a late poll is the only sign. */
    int64_t lateness_ms = poll->at_ms - watch->last_poll_ms - plan->interval_ms;
    watch->was_suspended |=
        lateness_ms > MAX(plan->interval_ms / 4, MIN(plan->stall_after_ms / 2, 5 * SECOND_MS));
    watch->last_poll_ms = poll->at_ms;
    if (watch->reporter && poll->at_ms > watch->reporter_deadline_ms)
        kill(watch->reporter, SIGKILL);
    if (!stall_check_is_due(&watch->tracker, poll->at_ms))
        return false;

    struct progress_signs signs = cheap_signs(watch, plan, poll);
    if (stall_needs_process_io(&watch->tracker, &signs))
        read_process_activity(probe, &signs);
    watch->was_suspended = false;
    watch->reporter_has_run = watch->reporter != 0;
    bool was_stalled = watch->tracker.is_stalled;
    if (stall_check(&watch->tracker, &signs, job))
        start_reporter(watch, plan, probe, poll);
    return watch->tracker.is_stalled != was_stalled;
}

void stall_watch_reap(struct stall_watch *watch)
{
    if (watch->reporter && waitpid(watch->reporter, NULL, WNOHANG) != 0)
        watch->reporter = 0;
}

void stall_watch_close(struct stall_watch *watch)
{
    if (watch->reporter)
        kill(watch->reporter, SIGTERM);
    watch->reporter = 0;
}
