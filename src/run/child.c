/* Makes `run` behave like the command towards its own parent. */
#include "run/child.h"

#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/detach.h"

static int open_channel(int *near_fd, int *far_fd)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) < 0)
        return -1;
    *near_fd = fds[0];
    *far_fd = fds[1];
    return 0;
}

static int fork_keeper(struct run_child *child, struct keeper_setup setup)
{
    AUTO_CLOSE int socket_fd = -1;
    AUTO_CLOSE int gate_fd = -1;
    sigset_t all;
    sigfillset(&all);
    if ((child->signals_fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK)) < 0 ||
        open_channel(&child->socket_fd, &socket_fd) < 0 ||
        open_channel(&child->gate_fd, &gate_fd) < 0 || (child->keeper = fork()) < 0)
        return error_result(errno);
    if (child->keeper > 0)
        return 0;
    close(child->socket_fd);
    close(child->gate_fd);
    setup.socket_fd = socket_fd;
    setup.gate_fd = gate_fd;
    setup.signals_fd = child->signals_fd;
    keeper_main(&setup);
}

int run_child_prepare(struct run_child *child, const struct command_exec *exec,
                      struct made_cgroup *cgroup, struct error *error)
{
    *child = (struct run_child){.socket_fd = -1, .gate_fd = -1, .signals_fd = -1};
    int result = fork_keeper(child, (struct keeper_setup){exec, cgroup, getpid()});
    struct keeper_message forked;
    if (result == 0 && await_child_input(child->keeper, child->socket_fd, INT64_MAX))
        result = keeper_message_receive(child->socket_fd, &forked) ? forked.value : -ECHILD;
    if (result < 0) {
        run_child_close(child);
        return error_system(error, result, "cannot start a process");
    }
    child->command = result;
    inheritance_release_pipes();
    return 0;
}

static void report_signals(const struct run_child *child)
{
    struct signalfd_siginfo info;
    while (read(child->signals_fd, &info, sizeof info) == sizeof info) {
        pid_t sender = (pid_t)info.ssi_pid;
        /* Skip our own SIGCHLD and SIGPIPE, and the keeper's SIGCONT. */
        if ((info.ssi_signo == SIGCHLD && info.ssi_code > 0) || sender == child->keeper ||
            sender == getpid())
            continue;
        /* A SIGSTOP to the group has stopped the keeper too. */
        if (info.ssi_signo == SIGCONT)
            kill(child->keeper, SIGCONT);
        struct keeper_message message = {KEEPER_SIGNAL, (int)info.ssi_signo, sender,
                                         info.ssi_code == SI_QUEUE};
        memcpy(&message.payload, &info.ssi_ptr, sizeof message.payload);
        keeper_message_send(child->socket_fd, &message);
    }
}

/* False if the keeper died first. */
static bool await_end(const struct run_child *child, struct keeper_message *message)
{
    struct pollfd events[] = {{child->socket_fd, POLLIN}, {child->signals_fd, POLLIN}};
    for (;;) {
        bool has_message = poll(events, ARRAY_LENGTH(events), -1) > 0 && events[0].revents;
        report_signals(child);
        if (!has_message)
            continue;
        if (!keeper_message_receive(child->socket_fd, message))
            return false;
        if (message->kind == KEEPER_ENDED)
            return true;
        if (message->kind == KEEPER_PING)
            keeper_message_send(child->socket_fd,
                                &(struct keeper_message){KEEPER_PONG, message->value});
        if (message->kind == KEEPER_STOPPED)
            stop_by_signal(message->value);
    }
}

void run_child_follow(struct run_child *child, struct child_exit *result)
{
    char byte = 0;
    struct keeper_message ended;
    report_signals(child);
    int64_t started_ms = clock_uptime_ms();
    send(child->gate_fd, &byte, 1, MSG_NOSIGNAL);
    bool has_usage = await_end(child, &ended);
    /* The kernel kills the command when the keeper dies. */
    if (!has_usage)
        ended =
            (struct keeper_message){.value = W_EXITCODE(0, SIGKILL), .ended_ms = clock_uptime_ms()};
    *result = (struct child_exit){
        .wait_status = ended.value,
        .was_executed = recv(child->gate_fd, &byte, 1, MSG_DONTWAIT) != 1,
        .has_usage = has_usage,
        .wall_ms = MAX(ended.ended_ms - started_ms, 0),
        .usage = ended.usage,
        .largest = ended.largest,
    };
}

void run_child_close(struct run_child *child)
{
    /* Reaping it adds the command's use to ours, so that time(1) around `run` sees it. */
    if (child->keeper > 0 && kill(child->keeper, SIGKILL) == 0)
        waitpid(child->keeper, NULL, 0);
    child->keeper = 0;
    close_fd(&child->socket_fd);
    close_fd(&child->gate_fd);
    close_fd(&child->signals_fd);
}
