/* Asks a folder's monitor for a last sample, and records how the job ended. */
#include "monitor/stop.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "cgroup/events.h"
#include "monitor/identity.h"
#include "monitor/lifetime.h"
#include "proc/tree.h"
#include "spool/claim.h"
#include "spool/outcome.h"

#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif

enum {
    STARTING_WAIT_MS = 500,
    CHECK_STEP_MS = 5,
};

struct tenant {
    struct job job;
    struct monitor_status status;
};

/* After `jobmon start &`, the record may be a moment away. Returns the folder's descriptor. */
static int open_folder(const char *path, struct tenant *tenant, struct error *error)
{
    int64_t give_up_ms = clock_uptime_ms() + STARTING_WAIT_MS;
    for (;; poll(NULL, 0, CHECK_STEP_MS)) {
        AUTO_CLOSE int dir_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        int result = dir_fd < 0 ? error_system(error, errno, "cannot open it")
                                : record_read(dir_fd, &tenant->job, &tenant->status, error);
        if (result == 0)
            return take_fd(&dir_fd);
        if ((result != -ENOENT && result != -EAGAIN) || clock_uptime_ms() >= give_up_ms)
            return error_wrap(error, result, "no monitor has written to %s", path);
    }
}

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
    if (send_signal(pidfd, pid, STOP_SIGNAL) < 0)
        return error_result(errno);
    send_signal(pidfd, pid, SIGCONT);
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

static int record_outcome(int dir_fd, const char *path, int64_t exit_status, int64_t oom_kills,
                          struct error *error)
{
    struct outcome outcome;
    /* A second `stop`, as from a trap, adds to what the first one said. */
    if (outcome_read(dir_fd, &outcome, error) < 0)
        outcome = NO_OUTCOME;
    if (!is_known(outcome.stopped_ms))
        outcome.stopped_ms = clock_realtime_ms();
    if (is_known(exit_status))
        outcome.exit_status = exit_status;
    outcome.oom_kills = MAX(outcome.oom_kills, oom_kills);
    int result = outcome_write(dir_fd, &outcome);
    return result < 0 ? error_system(error, result, "cannot record the job's end in %s", path) : 0;
}

int stop_folder(const struct stop_request *request, const char *path, struct error *error)
{
    struct tenant tenant;
    AUTO_CLOSE int dir_fd = open_folder(path, &tenant, error);
    if (dir_fd < 0)
        return dir_fd;
    /* The status goes first, since a scheduler may kill this command at any moment. */
    int result = 0;
    if (is_known(request->exit_status))
        result = record_outcome(dir_fd, path, request->exit_status, UNKNOWN, error);
    if (tenant.job.end_reason != END_UNKNOWN)
        return result;
    if (!is_within_reach(&tenant.status)) {
        if (result < 0 || !record_seems_live(&tenant.job, &tenant.status, clock_realtime_ms()))
            return result;
        return error_set(error, EREMOTE,
                         "the monitor of %.500s is on %.100s, or in another container", path,
                         tenant.job.host);
    }

    int ending = end_monitor(&tenant.status, request->deadline_ms);
    if (ending == -ETIMEDOUT)
        return error_set(error, ETIMEDOUT, "the monitor of %.600s did not answer in time", path);
    if (ending < 0 && ending != -ESRCH)
        return error_system(error, ending, "cannot signal the monitor of %s", path);
    if (ending == 0 || result < 0)
        return result;
    /* It may have ended by itself since its record was read. */
    if (record_read(dir_fd, &tenant.job, &tenant.status, error) == 0 &&
        tenant.job.end_reason != END_UNKNOWN)
        return 0;
    result = record_outcome(dir_fd, path, UNKNOWN, count_oom_kills(request, &tenant), error);
    return result < 0
               ? result
               : error_set(error, ESRCH,
                           "the monitor of %.600s had died, so its figures may be low", path);
}
