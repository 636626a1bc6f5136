/* Makes `run` behave like the command towards its own parent. */
#include "run/child.h"

#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/detach.h"
#include "run/descriptors.h"
#include "run/room.h"

enum {
    /* For the command to stop. Meanwhile a repeat of the stop signal is merged with it. */
    HOLD_STOP_MS = 100,
    REAP_WAIT_MS = 500,
};

static int open_signals(bool wants_stops, bool wants_others)
{
    sigset_t wanted;
    sigfillset(&wanted);
    for (int signal = 1; signal < NSIG; signal++) {
        if (!(is_stop_signal(signal) ? wants_stops : wants_others))
            sigdelset(&wanted, signal);
    }
    return signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
}

static int open_channel(int *near_fd, int *far_fd)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) < 0)
        return -1;
    *near_fd = fds[0];
    *far_fd = fds[1];
    return 0;
}

static int fork_keeper(struct run_child *child, struct keeper_setup setup, bool needs_room)
{
    AUTO_CLOSE int socket_fd = -1;
    AUTO_CLOSE int gate_fd = -1;
    AUTO_CLOSE int signals_fd = open_signals(true, true);
    if (signals_fd < 0 || (child->stops_fd = open_signals(true, false)) < 0 ||
        (child->signals_fd = open_signals(false, true)) < 0 ||
        open_channel(&child->socket_fd, &socket_fd) < 0 ||
        open_channel(&child->gate_fd, &gate_fd) < 0)
        return error_result(errno);
    child->keeper = needs_room ? room_fork() : fork();
    if (child->keeper < 0)
        return error_result(errno);
    if (child->keeper > 0)
        return 0;
    close(child->socket_fd);
    close(child->gate_fd);
    setup.socket_fd = socket_fd;
    setup.gate_fd = gate_fd;
    setup.signals_fd = signals_fd;
    keeper_main(&setup);
}

int run_child_prepare(struct run_child *child, const struct command_exec *exec,
                      struct made_cgroup *cgroup, bool needs_room, struct error *error)
{
    *child = (struct run_child){.socket_fd = -1, .gate_fd = -1, .stops_fd = -1, .signals_fd = -1};
    int result = fork_keeper(child, (struct keeper_setup){exec, cgroup, getpid()}, needs_room);
    struct keeper_message forked;
    if (result == 0 && await_child_input(child->keeper, child->socket_fd, INT64_MAX))
        result = keeper_message_receive(child->socket_fd, &forked) ? forked.value : -ECHILD;
    if (result < 0) {
        run_child_close(child);
        return error_system(error, result, "cannot start a process");
    }
    child->command = result;
    return 0;
}

/*
 * A stop signal is left pending, to stop this process when the command has stopped. A SIGCONT
 * cancels it at any moment. To raise it anew would discard a SIGCONT that had only just come.
 */
static void report_stop(struct run_child *child)
{
    sigset_t pending;
    if (child->held_stop && clock_uptime_ms() >= child->held_until_ms) {
        sigemptyset(&pending);
        sigaddset(&pending, child->held_stop);
        sigtimedwait(&pending, NULL, &(struct timespec){0});
        child->held_stop = 0;
    }
    sigpending(&pending);
    for (int signal = 1; signal < NSIG && !child->held_stop; signal++) {
        if (!is_stop_signal(signal) || !sigismember(&pending, signal))
            continue;
        child->held_stop = signal;
        child->held_until_ms = clock_uptime_ms() + HOLD_STOP_MS;
        keeper_message_send(child->socket_fd, &(struct keeper_message){KEEPER_SIGNAL, signal});
    }
}

static void stop_with_command(struct run_child *child, int signal)
{
    if (signal != child->held_stop) {
        stop_by_signal(signal);
        return;
    }
    stop_by_pending_signal(signal);
    child->held_stop = 0;
}

static void report_signals(struct run_child *child)
{
    struct signalfd_siginfo info;
    while (read(child->signals_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCONT)
            child->held_stop = 0;
        pid_t sender = (pid_t)info.ssi_pid;
        /* Skip our own SIGCHLD and SIGPIPE, and the keeper's SIGCONT. */
        if ((info.ssi_signo == SIGCHLD && info.ssi_code > 0) || sender == child->keeper ||
            sender == getpid())
            continue;
        /* A SIGSTOP to the group has stopped the keeper too. */
        if (info.ssi_signo == SIGCONT)
            continue_partner(child->keeper);
        struct keeper_message message = {KEEPER_SIGNAL, (int)info.ssi_signo, sender,
                                         info.ssi_code == SI_QUEUE};
        memcpy(&message.payload, &info.ssi_ptr, sizeof message.payload);
        keeper_message_send(child->socket_fd, &message);
    }
    report_stop(child);
}

/* False if the keeper died first. */
static bool await_end(struct run_child *child, struct keeper_message *message)
{
    for (;;) {
        struct pollfd events[] = {{child->socket_fd, POLLIN},
                                  {child->signals_fd, POLLIN},
                                  {child->held_stop ? -1 : child->stops_fd, POLLIN}};
        int64_t wait_ms = child->held_stop ? MAX(child->held_until_ms - clock_uptime_ms(), 0) : -1;
        bool has_message =
            poll(events, ARRAY_LENGTH(events), (int)wait_ms) > 0 && events[0].revents;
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
            stop_with_command(child, message->value);
    }
}

void run_child_follow(struct run_child *child, struct child_exit *result)
{
    char byte = 0;
    struct keeper_message ended;
    descriptors_release();
    report_signals(child);
    int64_t started_ms = clock_uptime_ms();
    send(child->gate_fd, &byte, 1, MSG_NOSIGNAL);
    bool has_usage = await_end(child, &ended);
    child->command = 0;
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
    /* A command that was never released ends now. Let the keeper reap it, so that its pid is free.
     */
    close_fd(&child->gate_fd);
    if (child->command > 0)
        await_child_input(child->keeper, child->socket_fd, REAP_WAIT_MS);
    child->command = 0;
    /* Reaping it adds the command's use to ours, so that time(1) around `run` sees it. */
    if (child->keeper > 0 && kill(child->keeper, SIGKILL) == 0)
        waitpid(child->keeper, NULL, 0);
    child->keeper = 0;
    close_fd(&child->socket_fd);
    close_fd(&child->stops_fd);
    close_fd(&child->signals_fd);
}
