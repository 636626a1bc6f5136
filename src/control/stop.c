/* Asks a folder's monitor for a last sample, and records how the job ended. */
#include "control/stop.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "cgroup/events.h"
#include "monitor/lifetime.h"
#include "proc/identity.h"
#include "proc/tree.h"
#include "spool/claim.h"
#include "spool/outcome.h"
#include "target/target.h"

#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif

enum {
    CHECK_STEP_MS = 5,
    /* A wrapper that runs `stop` this soon after the script's end has missed nothing. */
    PROMPT_STOP_MS = 1000,
};

struct tenant {
    struct job job;
    struct monitor_status status;
    struct outcome outcome;
};

/* Whether the record's pid means the same to this process as it did to the monitor. */
static bool is_within_reach(const struct monitor_status *status)
{
    return status->boot == identity_of_boot() &&
           status->pid_namespace == identity_of_pid_namespace() && status->pid > 1 &&
           status->pid <= INT_MAX && status->start_ticks > 0;
}

/* Unlike identity_is_alive(), this takes a process that cannot be read for a stranger. */
static bool is_the_monitor(const struct monitor_status *status)
{
    struct process process;
    return identity_read_process((pid_t)status->pid, &process) == 0 &&
           process.start_ticks == status->start_ticks &&
           strcmp(process.name, MONITOR_PROCESS_NAME) == 0;
}

static bool watched_is_gone(const struct monitor_status *status)
{
    return !is_within_reach(status) || (status->watched_pid > 0 && status->watched_pid <= INT_MAX &&
                                        !identity_is_alive((pid_t)status->watched_pid, 0));
}

/* Whether a status given now might be meant for an attempt whose `jobmon start &` is on its way. */
static bool may_be_an_earlier_attempt(const struct tenant *tenant)
{
    const struct monitor_status *status = &tenant->status;
    bool is_over = tenant->job.end_reason != END_UNKNOWN ||
                   (is_within_reach(status) && !is_the_monitor(status));
    return is_over && (is_known(tenant->outcome.exit_status) || watched_is_gone(status));
}

/* After `jobmon start &`, the record may be a moment away. Returns the folder's descriptor. */
static int open_folder(const struct stop_request *request, const char *path, struct tenant *tenant,
                       struct error *error)
{
    int64_t give_up_ms = clock_uptime_ms() + STARTING_WAIT_MS;
    for (;; poll(NULL, 0, CHECK_STEP_MS)) {
        bool may_wait = clock_uptime_ms() < give_up_ms;
        AUTO_CLOSE int dir_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        int result = dir_fd < 0 ? error_system(error, errno, "cannot open it")
                                : record_read(dir_fd, &tenant->job, &tenant->status, error);
        if (result < 0 && (!may_wait || (result != -ENOENT && result != -EAGAIN)))
            return error_wrap(error, result, "no monitor has written to %s", path);
        if (result == 0 && outcome_read(dir_fd, &tenant->outcome, error) < 0)
            tenant->outcome = NO_OUTCOME;
        if (result == 0 && !(may_wait && request->dir && is_known(request->exit_status) &&
                             may_be_an_earlier_attempt(tenant)))
            return take_fd(&dir_fd);
    }
}

static int send_signal(int pidfd, pid_t pid, int number)
{
    return pidfd >= 0 ? (int)syscall(SYS_pidfd_send_signal, pidfd, number, NULL, 0)
                      : kill(pid, number);
}

/* -ESRCH if it is dead. The pidfd is opened before the check, so the pid cannot change hands. */
static int end_monitor(const struct monitor_status *status, int64_t deadline_ms)
{
    pid_t pid = (pid_t)status->pid;
    AUTO_CLOSE int pidfd = identity_open_pidfd(pid);
    if (!is_the_monitor(status))
        return -ESRCH;
    if (send_signal(pidfd, pid, SIGCONT) < 0 || send_signal(pidfd, pid, STOP_SIGNAL) < 0)
        return error_result(errno);
    for (int64_t left_ms; (left_ms = deadline_ms - clock_uptime_ms()) > 0;) {
        struct pollfd ending = {MAX(pidfd, -1), POLLIN, 0};
        if (poll(&ending, 1, pidfd >= 0 ? (int)left_ms : CHECK_STEP_MS) > 0 ||
            (pidfd < 0 && !is_the_monitor(status)))
            return 0;
    }
    return -ETIMEDOUT;
}

/* A monitor that was killed for memory could not count that kill, but its cgroup did. */
static int64_t count_oom_kills(const struct stop_request *request, const struct tenant *tenant)
{
    static struct target target;
    static const struct tags no_tags;
    const struct target_request cgroup = {
        .source = CHOOSE_CGROUP,
        .cgroup = tenant->job.cgroup,
        .cgroup_root = request->cgroup_root,
        .sysroot = request->sysroot,
        .tags = &no_tags,
    };
    struct error unused;
    int64_t before = tenant->status.oom_kills_before;
    if (!is_known(before) || cgroup.cgroup[0] != '/' ||
        target_find(&cgroup, &target, NULL, &unused) < 0)
        return UNKNOWN;
    int64_t kills = cgroup_oom_kills(target.cgroups.dirs[CONTROLLER_MEMORY]);
    return kills > before ? kills - before : UNKNOWN;
}

static int write_outcome(int dir_fd, const char *path, struct outcome *outcome, struct error *error)
{
    if (!is_known(outcome->stopped_ms))
        outcome->stopped_ms = clock_realtime_ms();
    int result = outcome_write(dir_fd, outcome);
    return result < 0 ? error_system(error, result, "cannot record the job's end in %s", path) : 0;
}

/* A script may correct its own status, as from a trap. Once it is gone, its status stands. */
static int record_status(int dir_fd, const char *path, struct tenant *tenant, int64_t exit_status,
                         struct error *error)
{
    int64_t recorded = tenant->outcome.exit_status;
    if (!is_known(exit_status) || exit_status == recorded)
        return 0;
    if (is_known(recorded) && watched_is_gone(&tenant->status))
        return error_set(error, EEXIST,
                         "%.600s holds an earlier attempt, which keeps its status of %d", path,
                         (int)MIN(recorded, INT_MAX));
    tenant->outcome.exit_status = exit_status;
    return write_outcome(dir_fd, path, &tenant->outcome, error);
}

/*
 * Whether this `stop` comes from a job that has gone on since its monitor ended. After `timeout 10
 * jobmon start`, for one, the monitor watched `timeout`. An epilog is younger than the monitor.
 */
static bool job_went_on(const struct stop_request *request, const struct tenant *tenant)
{
    const struct monitor_status *status = &tenant->status;
    struct process script;
    if (tenant->job.end_reason == END_STOP || tenant->job.end_reason == END_CGROUP_REMOVED ||
        !is_within_reach(status))
        return false;
    if (tenant->job.end_reason != END_UNKNOWN && tenant->job.end_reason != END_FAILED_POLLS &&
        clock_realtime_ms() - status->updated_ms < PROMPT_STOP_MS + tenant->job.wall_ms / 100)
        return false;
    if (!watched_is_gone(status))
        return true;
    return identity_read_process(request->caller, &script) == 0 &&
           identity_read_process(script.parent, &script) == 0 &&
           script.start_ticks <= status->start_ticks;
}

/* For a monitor that was not there to be stopped. */
static int record_early_end(const struct stop_request *request, int dir_fd, const char *path,
                            struct tenant *tenant, bool went_on, struct error *error)
{
    bool was_killed = tenant->job.end_reason == END_UNKNOWN;
    struct outcome *outcome = &tenant->outcome;
    if (!was_killed && !went_on)
        return 0;
    if (went_on)
        outcome->unmeasured_ms = MAX(clock_realtime_ms() - tenant->status.updated_ms, 0);
    if (was_killed)
        outcome->oom_kills = MAX(outcome->oom_kills, count_oom_kills(request, tenant));
    int result = write_outcome(dir_fd, path, outcome, error);
    if (result < 0)
        return result;
    const char *how = "had ended before the job";
    if (tenant->job.end_reason == END_PROCESS_EXIT)
        how = "had ended with the process that started it (see --pid)";
    return error_set(error, ESRCH, "the monitor of %.600s %s, so its figures may be low", path,
                     was_killed ? "had died" : how);
}

int stop_folder(const struct stop_request *request, const char *path, struct error *error)
{
    struct tenant tenant;
    AUTO_CLOSE int dir_fd = open_folder(request, path, &tenant, error);
    if (dir_fd < 0)
        return dir_fd;
    struct outcome earlier = tenant.outcome;
    /* The status goes first, since a scheduler may kill this command at any moment. */
    int result = record_status(dir_fd, path, &tenant, request->exit_status, error);
    bool is_running = tenant.job.end_reason == END_UNKNOWN;
    if (is_running && !is_within_reach(&tenant.status)) {
        if (result < 0 || !record_seems_live(&tenant.job, &tenant.status, clock_realtime_ms()))
            return result;
        return error_set(error, EREMOTE,
                         "the monitor of %.500s is on %.100s, or in another container", path,
                         tenant.job.host);
    }

    int ending = is_running ? end_monitor(&tenant.status, request->deadline_ms) : -ESRCH;
    if (ending == -ETIMEDOUT)
        return error_set(error, ETIMEDOUT, "the monitor of %.600s did not answer in time", path);
    if (ending < 0 && ending != -ESRCH)
        return error_system(error, ending, "cannot signal the monitor of %s", path);
    if (ending == 0 || result < 0)
        return result;
    /* It may have ended by itself since its record was read. */
    if (is_running && (result = record_read(dir_fd, &tenant.job, &tenant.status, error)) < 0)
        return error_wrap(error, result, "%s", path);
    bool went_on = !is_known(earlier.stopped_ms) && job_went_on(request, &tenant);
    return record_early_end(request, dir_fd, path, &tenant, went_on, error);
}
