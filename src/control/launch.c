/* Leaves a detached monitor, and hands it over to the small polling program. */
#include "control/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/detach.h"
#include "base/file.h"
#include "base/self.h"
#include "monitor/lifetime.h"
#include "monitor/link.h"
#include "monitor/plan.h"
#include "proc/tree.h"

enum {
    KEPT_ENVIRONMENT_MAX_BYTES = 16 * 1024
};

static void keep_across_exec(int fd)
{
    if (fd >= 0)
        fcntl(fd, F_SETFD, 0);
}

static void keep_target_across_exec(const struct target *target)
{
    for (enum controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        if (target->cgroups.dirs[controller].version)
            keep_across_exec(target->cgroups.dirs[controller].fd);
    }
    keep_across_exec(target->proc_fd);
    keep_across_exec(target->members_fd);
    if (target->surroundings.memory.version)
        keep_across_exec(target->surroundings.memory.fd);
    if (target->surroundings.job.version)
        keep_across_exec(target->surroundings.job.fd);
}

static void keep_handle_across_exec(const struct process_handle *handle)
{
    keep_across_exec(handle->pidfd);
    keep_across_exec(handle->stat_fd);
}

static void keep_plan_across_exec(const struct plan *plan)
{
    keep_target_across_exec(&plan->target);
    keep_handle_across_exec(&plan->watched);
    keep_handle_across_exec(&plan->batch_script);
    keep_across_exec(plan->link_fd);
    keep_across_exec(plan->summary.program_fd);
    keep_across_exec(plan->summary.order_fd);
    for (size_t i = 0; i < plan->meters.count; i++)
        keep_across_exec(plan->meters.items[i].fd);
    for (size_t i = 0; i < plan->outer_count; i++) {
        keep_target_across_exec(&plan->outers[i].target);
        keep_handle_across_exec(&plan->outers[i].watched);
    }
}

/* A socket's buffer holds a whole plan. A pipe's shrinks once a user has thousands of pipes. */
static int store_bytes(const void *bytes, size_t length)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0)
        return -1;
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    return file_write_all(writer, bytes, length) == 0 ? take_fd(&reader) : -1;
}

/* Drops a large environment, which can outweigh the whole monitor, unless a child needs it. */
static char **environment_for(const struct plan *plan)
{
    static const char library_path[] = "LD_LIBRARY_PATH=";
    static char *least[2];
    size_t bytes = 0;
    for (char **variable = environ; variable && *variable; variable++) {
        bytes += strlen(*variable) + 1 + sizeof(char *);
        /* For a summary, `jobmon` must find its libraries again. */
        if (plan->summary.program_fd >= 0 &&
            strncmp(*variable, library_path, strlen(library_path)) == 0)
            least[0] = *variable;
    }
    bool is_needed = plan->on_stall[0] || plan->gpu.is_wanted;
    return is_needed || bytes <= KEPT_ENVIRONMENT_MAX_BYTES ? environ : least;
}

/* Execs the polling program. If that fails this process polls, which only takes more memory. */
static _Noreturn void exec_monitor(struct plan *plan)
{
    char path[PATH_MAX];
    char plan_fd_text[16];
    int plan_fd =
        self_monitor_executable(path, sizeof path) ? store_bytes(plan, plan_used_bytes(plan)) : -1;
    if (plan_fd >= 0) {
        keep_plan_across_exec(plan);
        TEXT_FORMAT(plan_fd_text, "%d", plan_fd);
        execve(path, (char *[]){MONITOR_PROCESS_NAME, plan_fd_text, NULL}, environment_for(plan));
        close(plan_fd);
    }
    _exit(monitor_run(plan));
}

static void warn_through_link(void *link_fd, const char *message)
{
    link_send_warning(*(int *)link_fd, message);
}

static void prepare_summary(struct span order, struct summary_handover *handover)
{
    if (!order.length)
        return;
    handover->order_fd = store_bytes(order.start, order.length);
    if (handover->order_fd >= 0)
        handover->program_fd = open("/proc/self/exe", O_PATH | O_CLOEXEC);
}

static _Noreturn void be_detached_monitor(const struct monitor_request *request, int link_fd)
{
    static struct plan plan;
    struct error error;
    link_fd = detach_descriptors(link_fd);
    int result = plan_make(request, &plan, &(struct warner){warn_through_link, &link_fd}, &error);
    if (result < 0) {
        link_send_started(link_fd, result, error.text);
        _exit(EXIT_FAILURE);
    }
    plan.link_fd = link_fd;
    prepare_summary(request->summary_order, &plan.summary);
    exec_monitor(&plan);
}

/* The middle process exits at once, so that the job's `wait` does not wait for the monitor. */
static pid_t fork_twice(const struct monitor_request *request, int link_fd)
{
    sigset_t before;
    lifetime_block_signals(&before);
    pid_t middle = fork();
    if (middle == 0) {
        setsid();
        prctl(PR_SET_NAME, MONITOR_PROCESS_NAME);
        pid_t monitor = fork();
        if (monitor == 0)
            be_detached_monitor(request, link_fd);
        struct error error;
        if (monitor < 0)
            link_send_started(link_fd, error_system(&error, errno, "cannot start the monitor"),
                              error.text);
        _exit(EXIT_SUCCESS);
    }
    int fork_error = errno;
    if (middle > 0)
        reap_exiting_child(middle);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return middle < 0 ? error_result(fork_error) : middle;
}

int monitor_launch(const struct monitor_request *request, struct monitor_link *link,
                   struct error *error)
{
    int ends[2];
    link->fd = -1;
    link->dir[0] = '\0';
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(error, errno, "cannot start the monitor");
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t result = fork_twice(request, theirs);
    /* If the caller has no stderr, its messages must not end up in the link. */
    if (result >= 0)
        link->fd =
            ours > STDERR_FILENO ? take_fd(&ours) : fcntl(ours, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (link->fd < 0)
        return error_system(error, result < 0 ? result : errno, "cannot start the monitor");
    return 0;
}

int monitor_become(const struct monitor_request *request, const struct warner *warner,
                   struct error *error)
{
    static struct plan plan;
    sigset_t before;
    lifetime_block_signals(&before);
    prctl(PR_SET_NAME, MONITOR_PROCESS_NAME);
    /* Only stderr is kept, so that `jobmon watch &` holds no other pipe of the job's open. */
    int stderr_fd = detach_descriptors(fcntl(STDERR_FILENO, F_GETFD) < 0 ? -1 : STDERR_FILENO);
    if (stderr_fd >= 0)
        dup2(stderr_fd, STDERR_FILENO);
    close_fd(&stderr_fd);
    int result = plan_make(request, &plan, warner, error);
    if (result == 0)
        exec_monitor(&plan);
    return result;
}
