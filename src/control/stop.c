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

/* What a job folder says about its job and its monitor. */
struct folder_state {
    struct job job;
    struct monitor_status status;
    struct outcome outcome;
};

bool monitor_shares_pid_namespace(const struct monitor_status *status)
{
    return status->boot == identity_of_boot() &&
           status->pid_namespace == identity_of_pid_namespace() && status->pid > 1 &&
           status->pid <= INT_MAX && status->start_ticks > 0;
}

int error_remote_monitor(struct error *error, const char *path, const char *host)
{
    return error_set(error, EREMOTE, "the monitor of %.500s is on %.100s, or in another container",
                     path, host);
}

bool monitor_is_alive(const struct monitor_status *status)
{
    struct process process;
    return identity_read_process((pid_t)status->pid, &process) == 0 &&
           process.start_ticks == status->start_ticks &&
           strcmp(process.name, MONITOR_PROCESS_NAME) == 0;
}

static bool watched_is_gone(const struct monitor_status *status)
{
    return !monitor_shares_pid_namespace(status) ||
           (status->watched_pid > 0 && status->watched_pid <= INT_MAX &&
            !identity_is_alive((pid_t)status->watched_pid, 0));
}

/* The folder may hold an earlier attempt, with `jobmon start &` still to replace it. */
static bool may_be_an_earlier_attempt(const struct folder_state *state)
{
    const struct monitor_status *status = &state->status;
    bool is_over = state->job.end_reason != END_UNKNOWN ||
                   (monitor_shares_pid_namespace(status) && !monitor_is_alive(status));
    return is_over && (is_known(state->outcome.exit_status) || watched_is_gone(status));
}

/* Waits briefly for the record, as after `jobmon start &`. Returns the folder's descriptor. */
static int open_folder(const struct stop_request *request, const char *path,
                       struct folder_state *state, struct error *error)
{
    int64_t give_up_ms = clock_uptime_ms() + STARTING_WAIT_MS;
    for (;; poll(NULL, 0, CHECK_STEP_MS)) {
        bool may_wait = clock_uptime_ms() < give_up_ms;
        AUTO_CLOSE int dir_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        int result = dir_fd < 0 ? error_system(error, errno, "cannot open it")
                                : record_read(dir_fd, &state->job, &state->status, error);
        if (result < 0 && (!may_wait || (result != -ENOENT && result != -EAGAIN)))
            return error_wrap(error, result, "no monitor has written to %s", path);
        if (result == 0 && outcome_read(dir_fd, &state->outcome, error) < 0)
            state->outcome = NO_OUTCOME;
        if (result == 0 && !(may_wait && request->dir && is_known(request->exit_status) &&
                             may_be_an_earlier_attempt(state)))
            return take_fd(&dir_fd);
    }
}

static int send_signal(int pidfd, pid_t pid, int number)
{
    return pidfd >= 0 ? (int)syscall(SYS_pidfd_send_signal, pidfd, number, NULL, 0)
                      : kill(pid, number);
}

/* -ESRCH if it is dead. The pidfd is opened before the check, so a reused pid is never hit. */
static int end_monitor(const struct monitor_status *status, int64_t deadline_ms)
{
    pid_t pid = (pid_t)status->pid;
    AUTO_CLOSE int pidfd = identity_open_pidfd(pid);
    if (!monitor_is_alive(status))
        return -ESRCH;
    if (send_signal(pidfd, pid, SIGCONT) < 0 || send_signal(pidfd, pid, STOP_SIGNAL) < 0)
        return error_result(errno);
    for (int64_t left_ms; (left_ms = deadline_ms - clock_uptime_ms()) > 0;) {
        struct pollfd ending = {MAX(pidfd, -1), POLLIN, 0};
        if (poll(&ending, 1, pidfd >= 0 ? (int)left_ms : CHECK_STEP_MS) > 0 ||
            (pidfd < 0 && !monitor_is_alive(status)))
            return 0;
    }
    return -ETIMEDOUT;
}

/* A monitor that was killed for memory could not count that kill, but its cgroup did. */
static int64_t count_oom_kills(const struct stop_request *request, const struct folder_state *state)
{
    static struct target target;
    static const struct tags no_tags;
    const struct target_request cgroup = {
        .source = CHOOSE_CGROUP,
        .cgroup = state->job.cgroup,
        .cgroup_root = request->cgroup_root,
        .sysroot = request->sysroot,
        .tags = &no_tags,
    };
    struct error unused;
    int64_t before = state->status.oom_kills_before;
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
static int record_status(int dir_fd, const char *path, struct folder_state *state,
                         int64_t exit_status, struct error *error)
{
    int64_t recorded = state->outcome.exit_status;
    if (!is_known(exit_status) || exit_status == recorded)
        return 0;
    if (is_known(recorded) && watched_is_gone(&state->status))
        return error_set(error, EEXIST,
                         "%.600s holds an earlier attempt, which keeps its status of %d", path,
                         (int)MIN(recorded, INT_MAX));
    state->outcome.exit_status = exit_status;
    return write_outcome(dir_fd, path, &state->outcome, error);
}

/*
 * Whether the job kept running after its monitor ended, as when a script that had started it has
 * returned. The caller's parent must be older than the monitor, which rules out an epilog.
 */
static bool job_went_on(const struct stop_request *request, const struct folder_state *state)
{
    const struct monitor_status *status = &state->status;
    struct process script;
    if (state->job.end_reason == END_STOP || state->job.end_reason == END_CGROUP_REMOVED ||
        !monitor_shares_pid_namespace(status))
        return false;
    if (state->job.end_reason != END_UNKNOWN && state->job.end_reason != END_FAILED_POLLS &&
        clock_realtime_ms() - status->updated_ms < PROMPT_STOP_MS + state->job.wall_ms / 100)
        return false;
    if (!watched_is_gone(status))
        return true;
    return identity_read_process(request->caller, &script) == 0 &&
           identity_read_process(script.parent, &script) == 0 &&
           script.start_ticks <= status->start_ticks;
}

/* Records that the monitor was killed or ended before the job, and returns that as an error. */
static int record_early_end(const struct stop_request *request, int dir_fd, const char *path,
                            struct folder_state *state, bool went_on, struct error *error)
{
    bool was_killed = state->job.end_reason == END_UNKNOWN;
    struct outcome *outcome = &state->outcome;
    if (!was_killed && !went_on)
        return 0;
    if (went_on)
        outcome->unmeasured_ms = MAX(clock_realtime_ms() - state->status.updated_ms, 0);
    if (was_killed)
        outcome->oom_kills = MAX(outcome->oom_kills, count_oom_kills(request, state));
    int result = write_outcome(dir_fd, path, outcome, error);
    if (result < 0)
        return result;
    const char *how = "had ended before the job";
    if (state->job.end_reason == END_PROCESS_EXIT)
        how = "had ended with the process that started it (see --pid)";
    return error_set(error, ESRCH, "the monitor of %.600s %s, so its figures may be low", path,
                     was_killed ? "had died" : how);
}

int stop_folder(const struct stop_request *request, const char *path, struct error *error)
{
    struct folder_state state;
    AUTO_CLOSE int dir_fd = open_folder(request, path, &state, error);
    if (dir_fd < 0)
        return dir_fd;
    struct outcome earlier = state.outcome;
    /* The status goes first, since a scheduler may kill this command at any moment. */
    int result = record_status(dir_fd, path, &state, request->exit_status, error);
    bool is_running = state.job.end_reason == END_UNKNOWN;
    if (is_running && !monitor_shares_pid_namespace(&state.status)) {
        if (result < 0 || !record_seems_live(&state.job, &state.status, clock_realtime_ms()))
            return result;
        return error_remote_monitor(error, path, state.job.host);
    }

    int ending = is_running ? end_monitor(&state.status, request->deadline_ms) : -ESRCH;
    if (ending == -ETIMEDOUT)
        return error_set(error, ETIMEDOUT, "the monitor of %.600s did not answer in time", path);
    if (ending < 0 && ending != -ESRCH)
        return error_system(error, ending, "cannot signal the monitor of %s", path);
    if (ending == 0 || result < 0)
        return result;
    /* It may have ended by itself since its record was read. */
    if (is_running && (result = record_read(dir_fd, &state.job, &state.status, error)) < 0)
        return error_wrap(error, result, "%s", path);
    bool went_on = !is_known(earlier.stopped_ms) && job_went_on(request, &state);
    return record_early_end(request, dir_fd, path, &state, went_on, error);
}
