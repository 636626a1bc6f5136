/* Sends a mark to the job's monitors. A script may mark often, so a failure must be quick too. */
#include "control/mark.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "control/enclosing.h"
#include "proc/identity.h"
#include "proc/lineage.h"
#include "proc/tree.h"
#include "spool/record.h"

enum {
    STEP_MS = 20,
    /* How long to wait for a monitor that is not just waiting for its turn on a CPU. */
    BLOCKED_WAIT_MS = 2000,
    YOUNG_MS = 5000,
};

static int call_folders_monitor(const char *path, struct monitor_calls *calls, struct error *error)
{
    struct job job;
    struct monitor_status status;
    AUTO_CLOSE int dir_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0)
        return error_system(error, errno, "cannot open %.600s", path);
    int result = record_read(dir_fd, &job, &status, error);
    if (result < 0)
        return error_wrap(error, result, "no monitor has written to %s", path);
    if (job.end_reason != END_UNKNOWN)
        return error_set(error, ESRCH, "the monitor of %.600s has ended", path);
    if (!monitor_shares_pid_namespace(&status))
        return error_remote_monitor(error, path, job.host);
    if (!monitor_is_alive(&status))
        return error_set(error, ESRCH, "the monitor of %.600s has died", path);

    size_t earlier = calls->count;
    pid_t monitor = (pid_t)status.pid;
    pid_t watched = (pid_t)MIN(MAX(status.watched_pid, 0), INT_MAX);
    const struct inbox_address addresses[] = {
        inbox_of_process(INBOX_PROCESS, status.pid_namespace, watched),
        inbox_of_process(INBOX_RUN, status.pid_namespace, watched),
        inbox_of_process(INBOX_PROCESS, status.pid_namespace, monitor),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(addresses) && calls->count == earlier; i++)
        monitor_calls_add(calls, addresses[i], monitor);
    if (calls->count == earlier)
        return error_set(error, ECONNREFUSED,
                         "the monitor of %.500s takes no marks from here: it is another user's, an "
                         "older jobmon's, or in another network namespace",
                         path);
    return 0;
}

static int call_monitors(const struct stop_request *request, struct monitor_calls *calls,
                         struct error *error)
{
    if (!request->dir && !request->job_id)
        monitor_calls_add_enclosing(calls, request->caller);
    int result = 0;
    if (!calls->count && !calls->met_full_queue) {
        struct folder_list folders;
        struct stop_request prompt = *request;
        prompt.never_waits = true;
        result = stop_find_folders(&prompt, &folders, error);
        for (size_t i = 0; i < folders.count; i++)
            result = call_folders_monitor(folders.paths[i], calls, error);
        folder_list_free(&folders);
    }
    if (!calls->count && calls->met_full_queue)
        return error_set(error, EAGAIN, "the monitor has not answered the marks before this one");
    return calls->count ? 0 : result;
}

static int await_answer(struct monitor_call call, int64_t deadline_ms, struct error *error)
{
    int result = -EAGAIN;
    for (int64_t blocked_ms = 0; result == -EAGAIN;) {
        struct process monitor;
        if (blocked_ms >= BLOCKED_WAIT_MS || clock_uptime_ms() >= deadline_ms)
            return error_set(error, ETIMEDOUT, "the monitor did not answer in time");
        if (poll(&(struct pollfd){call.fd, POLLIN, 0}, 1, STEP_MS) > 0) {
            result = inbox_read_answer(call.fd);
        } else if (identity_read_process(call.monitor, &monitor) == 0 && monitor.state != 'R') {
            blocked_ms += STEP_MS;
            if (monitor.state == 'T' && strcmp(monitor.name, MONITOR_PROCESS_NAME) == 0)
                kill(call.monitor, SIGCONT);
        }
    }
    if (result == -ECONNRESET)
        return error_set(error, result, "the monitor has ended");
    return result < 0 ? error_set(error, result, "the monitor could not take a sample") : 0;
}

/* A monitor that has just ended is no failure, if another took the mark. */
static int send_to_all(const struct monitor_calls *calls, const struct inbox_message *mark,
                       int64_t deadline_ms, struct error *error)
{
    for (size_t i = 0; i < calls->count; i++)
        inbox_send(calls->items[i].fd, mark);
    int result = -ECONNRESET;
    for (size_t i = 0; i < calls->count && (result == 0 || result == -ECONNRESET); i++) {
        int answer = await_answer(calls->items[i], deadline_ms, error);
        result = answer == -ECONNRESET ? result : answer;
    }
    return result;
}

struct starter_search {
    pid_t own_line; /* the child that this process descends from */
    int64_t now_ms;
    bool is_found;
};

static void note_starter(void *context, const struct process *child)
{
    struct starter_search *search = context;
    search->is_found |= child->pid != search->own_line &&
                        search->now_ms - process_ticks_to_ms(child->start_ticks) < YOUNG_MS &&
                        (child->has_not_executed || strncmp(child->name, "jobmon", 6) == 0);
}

/*
 * A `jobmon start &` is a young child of an ancestor. So is a monitor that has yet to move on from
 * a subshell, since it was adopted by a subreaper or by init.
 */
static bool monitor_may_be_starting(pid_t caller)
{
    struct starter_search search = {getpid(), clock_uptime_ms()};
    struct process process = {.parent = caller};
    for (int depth = 0; depth < MAX_ANCESTORS && process.parent > 1 && !search.is_found; depth++) {
        lineage_each_child(process.parent, note_starter, &search);
        search.own_line = process.parent;
        if (identity_read_process(process.parent, &process) < 0)
            break;
    }
    if (!search.is_found)
        lineage_each_child(1, note_starter, &search);
    return search.is_found;
}

int mark_phase(const struct stop_request *request, const char *name, struct error *error)
{
    struct inbox_message mark = {INBOX_MARK, .at_ms = clock_uptime_ms()};
    part_name_shorten(mark.name, name);
    int64_t give_up_ms = mark.at_ms + STARTING_WAIT_MS;
    for (bool is_first = true;; is_first = false) {
        struct monitor_calls calls = {0};
        bool is_last = clock_uptime_ms() >= give_up_ms && !is_first;
        int result = call_monitors(request, &calls, error);
        if (result == 0)
            result = send_to_all(&calls, &mark, request->deadline_ms, error);
        bool was_heard = calls.met_full_queue || (calls.count && result != -ECONNRESET);
        monitor_calls_close(&calls);
        if (was_heard || is_last || (is_first && !monitor_may_be_starting(request->caller)))
            return result;
        poll(NULL, 0, STEP_MS);
    }
}
