/* The keeper: starts the command, reaps it and its orphans, and forwards each signal once. */
#include "run/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "proc/process.h"
#include "run/descriptors.h"

#define KEEPER_PROCESS_NAME "job-keeper"

enum {
    /* Long enough for a sender that signals the processes of a job one by one. */
    PING_DELAY_MS = 20,
};

/* A signal that the keeper itself received, until it is known whether `run` got it too. */
struct received_signal {
    bool is_pending;
    bool went_to_group; /* `run` got it too, or the kernel sent it to the group */
    pid_t sender;
};

struct keeper {
    const struct keeper_setup *setup;
    pid_t command; /* 0 once it has been reaped */
    struct rusage largest;
    struct received_signal received[NSIG];
    bool has_passed_a_stop;
    int stop_signal; /* that has stopped the command, or 0 */
    /* `run` hears of one stop at a time. It would have to be woken once for each in a queue. */
    enum {
        RUN_AWAKE,
        RUN_TOLD_OF_STOP,
        RUN_OUT_OF_DATE
    } run_state;
    int serial;         /* grows with each event, so that a stale pong is ignored */
    int64_t ping_at_ms; /* or UNKNOWN */
};

void keeper_message_send(int fd, const struct keeper_message *message)
{
    send(fd, message, sizeof *message, MSG_NOSIGNAL);
}

bool keeper_message_receive(int fd, struct keeper_message *message)
{
    ssize_t length;
    while ((length = recv(fd, message, sizeof *message, 0)) < 0 && errno == EINTR) {
    }
    return length == sizeof *message;
}

/* It is sent to the thread, whose queue is apart, so it cannot merge with a user's SIGCONT. */
void continue_partner(pid_t partner)
{
    syscall(SYS_tgkill, partner, partner, SIGCONT);
}

/* Signals stay blocked while it waits. Pending ones are delivered just before the exec. */
static noreturn void become_command(const struct keeper_setup *setup, pid_t keeper)
{
    char byte = 0;
    close(setup->socket_fd);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != keeper || recv(setup->gate_fd, &byte, 1, 0) != 1)
        _exit(EXIT_FAILURE);
    int status = exec_command(setup->exec);
    send(setup->gate_fd, &byte, 1, MSG_NOSIGNAL);
    _exit(status);
}

/* `pkill jobmon` must miss the keeper, or it would look like a signal to the whole group. */
static void rename_process(char **command)
{
    while (command[1])
        command++;
    char *start = program_invocation_name;
    size_t size = (size_t)(strchr(command[0], '\0') - start) + 1;
    memset(start, 0, size);
    text_copy(start, size, KEEPER_PROCESS_NAME);
    prctl(PR_SET_NAME, KEEPER_PROCESS_NAME);
}

static void ping_soon(struct keeper *keeper)
{
    keeper->serial = (keeper->serial + 1) % INT_MAX;
    if (!is_known(keeper->ping_at_ms))
        keeper->ping_at_ms = clock_uptime_ms() + PING_DELAY_MS;
}

/*
 * SIGCONT discards a pending stop signal, and the reverse (prepare_signal() in the kernel's
 * kernel/signal.c). `run` may thus never report the earlier one, which must not be forwarded.
 */
static void settle_opposite_signals(struct keeper *keeper, int signal)
{
    for (int other = 1; other < NSIG; other++) {
        if ((signal == SIGCONT && is_stop_signal(other)) ||
            (other == SIGCONT && is_stop_signal(signal)))
            keeper->received[other].went_to_group = true;
    }
}

static void read_signals(struct keeper *keeper)
{
    struct signalfd_siginfo info;
    while (read(keeper->setup->signals_fd, &info, sizeof info) == sizeof info) {
        int signal = (int)info.ssi_signo;
        if ((signal == SIGCHLD && info.ssi_code > 0) || (pid_t)info.ssi_pid == keeper->setup->run)
            continue;
        settle_opposite_signals(keeper, signal);
        keeper->received[signal] =
            (struct received_signal){true, info.ssi_code == SI_KERNEL, (pid_t)info.ssi_pid};
        ping_soon(keeper);
    }
}

static void pass_signal(struct keeper *keeper, pid_t target, const struct keeper_message *message)
{
    if (!keeper->command)
        return;
    if (message->is_queued && target > 0)
        sigqueue(target, message->value, message->payload);
    else
        kill(target, message->value);
    if (message->value == SIGCONT || is_stop_signal(message->value))
        keeper->has_passed_a_stop = message->value != SIGCONT;
}

static void handle_signal_to_run(struct keeper *keeper, const struct keeper_message *message)
{
    struct received_signal *received = &keeper->received[message->value];
    settle_opposite_signals(keeper, message->value);
    if (!received->is_pending ||
        (received->sender != message->sender && !is_stop_signal(message->value))) {
        pass_signal(keeper, keeper->command, message);
        return;
    }
    received->went_to_group = true;
    /* The command has started its own group. Without `run` it would lead the signalled one. */
    if (getpgrp() == keeper->setup->run && getpgid(keeper->command) == keeper->command)
        pass_signal(keeper, -keeper->command, message);
    else if (message->value == SIGCONT && (keeper->has_passed_a_stop || keeper->stop_signal))
        pass_signal(keeper, keeper->command, message);
}

static void tell_of_stop(struct keeper *keeper)
{
    keeper->run_state = keeper->stop_signal ? RUN_TOLD_OF_STOP : RUN_AWAKE;
    if (keeper->stop_signal)
        keeper_message_send(keeper->setup->socket_fd,
                            &(struct keeper_message){KEEPER_STOPPED, keeper->stop_signal});
}

/* A signal that `run` has not reported by now went to the keeper alone, so it is forwarded. */
static void handle_pong(struct keeper *keeper, int serial)
{
    if (serial != keeper->serial)
        return;
    if (keeper->run_state == RUN_OUT_OF_DATE)
        tell_of_stop(keeper);
    keeper->ping_at_ms = UNKNOWN;
    for (int signal = 1; signal < NSIG; signal++) {
        struct received_signal *received = &keeper->received[signal];
        if (received->is_pending && !received->went_to_group)
            pass_signal(keeper, keeper->command, &(struct keeper_message){.value = signal});
        received->is_pending = false;
    }
}

/* A needless SIGCONT would discard a pending stop signal. */
static bool may_be_stopped(pid_t pid)
{
    AUTO_CLOSE int proc_fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct process process;
    return process_read(proc_fd, pid, &process) < 0 || process.state == 'T';
}

/* `run` may be about to stop itself, so the ping is repeated until it answers. */
static void ping(struct keeper *keeper)
{
    const struct keeper_message message = {KEEPER_PING, keeper->serial};
    bool is_sent =
        send(keeper->setup->socket_fd, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
    bool must_wake_run = keeper->run_state == RUN_OUT_OF_DATE && !keeper->stop_signal;
    if (must_wake_run && may_be_stopped(keeper->setup->run))
        continue_partner(keeper->setup->run);
    keeper->ping_at_ms = must_wake_run || !is_sent ? clock_uptime_ms() + PING_DELAY_MS : UNKNOWN;
}

static void track_stops(struct keeper *keeper, int status)
{
    keeper->stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    if (keeper->run_state == RUN_AWAKE) {
        tell_of_stop(keeper);
    } else {
        keeper->run_state = RUN_OUT_OF_DATE;
        ping_soon(keeper);
    }
}

static void reap(struct keeper *keeper)
{
    struct keeper_message ended = {KEEPER_ENDED, .ended_ms = UNKNOWN};
    struct rusage usage;
    int status;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0;) {
        bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
        if (has_ended && usage.ru_maxrss > keeper->largest.ru_maxrss)
            keeper->largest = usage;
        if (pid != keeper->command)
            continue;
        track_stops(keeper, status);
        if (has_ended) {
            ended.value = status;
            ended.ended_ms = clock_uptime_ms();
            keeper->command = 0;
        }
    }
    if (is_known(ended.ended_ms)) {
        getrusage(RUSAGE_CHILDREN, &ended.usage);
        ended.largest = keeper->largest;
        keeper_message_send(keeper->setup->socket_fd, &ended);
    }
}

/* Returns when `run` is gone. Otherwise `run` kills the keeper once it has no more use for it. */
static void serve(struct keeper *keeper)
{
    struct pollfd events[] = {{keeper->setup->socket_fd, POLLIN},
                              {keeper->setup->signals_fd, POLLIN}};
    for (;;) {
        int64_t wait_ms =
            is_known(keeper->ping_at_ms) ? MAX(keeper->ping_at_ms - clock_uptime_ms(), 0) : -1;
        bool has_message =
            poll(events, ARRAY_LENGTH(events), (int)wait_ms) > 0 && events[0].revents;
        struct keeper_message message;
        if (has_message && !keeper_message_receive(events[0].fd, &message))
            return;
        read_signals(keeper);
        reap(keeper);
        if (has_message && message.kind == KEEPER_SIGNAL)
            handle_signal_to_run(keeper, &message);
        if (has_message && message.kind == KEEPER_PONG)
            handle_pong(keeper, message.value);
        if (is_known(keeper->ping_at_ms) && clock_uptime_ms() >= keeper->ping_at_ms)
            ping(keeper);
    }
}

void keeper_main(const struct keeper_setup *setup)
{
    struct keeper keeper = {.setup = setup, .ping_at_ms = UNKNOWN};
    pid_t self = getpid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    keeper.command = fork();
    if (keeper.command == 0)
        become_command(setup, self);
    if (keeper.command < 0) {
        keeper_message_send(setup->socket_fd,
                            &(struct keeper_message){KEEPER_FORKED, error_result(errno)});
        _exit(EXIT_FAILURE);
    }
    rename_process(setup->exec->words);
    /* The command missed signals from before its fork. Forget them, so they are forwarded. */
    read_signals(&keeper);
    memset(keeper.received, 0, sizeof keeper.received);
    close(setup->gate_fd);
    descriptors_release_all();
    keeper_message_send(setup->socket_fd, &(struct keeper_message){KEEPER_FORKED, keeper.command});

    serve(&keeper);
    if (keeper.command)
        kill(keeper.command, SIGKILL);
    cgroup_made_remove(setup->cgroup, NULL);
    _exit(EXIT_FAILURE);
}
