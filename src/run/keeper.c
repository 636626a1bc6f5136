/* The keeper: starts the command, reaps it and its orphans, and gives it each signal once. */
#include "run/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "proc/process.h"

#define KEEPER_NAME "job-keeper"

enum {
    /* Time for one sender to reach each process of a group or a job. */
    PING_DELAY_MS = 20,
};

struct sighting {
    bool is_seen;
    bool is_shared; /* `run` got it too, or the kernel sent it to the group */
    pid_t sender;
};

struct keeper {
    const struct keeper_brief *brief;
    pid_t command; /* 0 once it has been reaped */
    struct rusage largest;
    struct sighting sightings[NSIG];
    bool has_passed_a_stop;
    bool must_wake_run; /* it stopped because the command did, and the command has gone on */
    bool is_stopped;
    int serial;         /* counts what a ping has to settle */
    int64_t ping_at_ms; /* or UNKNOWN */
};

void note_send(int fd, const struct note *note)
{
    send(fd, note, sizeof *note, MSG_NOSIGNAL);
}

bool note_receive(int fd, struct note *note)
{
    ssize_t length;
    while ((length = recv(fd, note, sizeof *note, 0)) < 0 && errno == EINTR) {
    }
    return length == sizeof *note;
}

/* Signals stay pending while it waits, and strike before the exec as they would have after it. */
static noreturn void become_command(const struct keeper_brief *brief, pid_t keeper)
{
    char byte = 0;
    close(brief->notes_fd);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != keeper || recv(brief->gate_fd, &byte, 1, 0) != 1)
        _exit(EXIT_FAILURE);
    int status = exec_command(brief->exec);
    send(brief->gate_fd, &byte, 1, MSG_NOSIGNAL);
    _exit(status);
}

/* If `pkill jobmon` hit the keeper too, that would pass for a signal to the whole group. */
static void take_own_name(char **command)
{
    while (command[1])
        command++;
    char *start = program_invocation_name;
    size_t size = (size_t)(strchr(command[0], '\0') - start) + 1;
    memset(start, 0, size);
    text_copy(start, size, KEEPER_NAME);
    prctl(PR_SET_NAME, KEEPER_NAME);
}

static bool is_stop_signal(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static void ping_soon(struct keeper *keeper)
{
    keeper->serial = (keeper->serial + 1) % INT_MAX;
    if (!is_known(keeper->ping_at_ms))
        keeper->ping_at_ms = clock_uptime_ms() + PING_DELAY_MS;
}

/* A stop and a SIGCONT cancel each other, so `run` may never report the earlier one. */
static void cancel_opposites(struct keeper *keeper, int signal)
{
    for (int other = 1; other < NSIG; other++) {
        if ((signal == SIGCONT && is_stop_signal(other)) ||
            (other == SIGCONT && is_stop_signal(signal)))
            keeper->sightings[other].is_shared = true;
    }
}

static void take_sightings(struct keeper *keeper)
{
    struct signalfd_siginfo info;
    while (read(keeper->brief->signals_fd, &info, sizeof info) == sizeof info) {
        int signal = (int)info.ssi_signo;
        if ((signal == SIGCHLD && info.ssi_code > 0) || (pid_t)info.ssi_pid == keeper->brief->run)
            continue;
        cancel_opposites(keeper, signal);
        keeper->sightings[signal] =
            (struct sighting){true, info.ssi_code == SI_KERNEL, (pid_t)info.ssi_pid};
        ping_soon(keeper);
    }
}

static void pass_signal(struct keeper *keeper, pid_t target, const struct note *note)
{
    if (!keeper->command)
        return;
    if (note->is_queued && target > 0)
        sigqueue(target, note->value, note->payload);
    else
        kill(target, note->value);
    if (note->value == SIGCONT || is_stop_signal(note->value))
        keeper->has_passed_a_stop = note->value != SIGCONT;
}

static void handle_signal_to_run(struct keeper *keeper, const struct note *note)
{
    struct sighting *sighting = &keeper->sightings[note->value];
    cancel_opposites(keeper, note->value);
    if (!sighting->is_seen || sighting->sender != note->sender) {
        pass_signal(keeper, keeper->command, note);
        return;
    }
    sighting->is_shared = true;
    /* Without `run`, a command that makes itself a group leader would have led this very group. */
    if (getpgrp() == keeper->brief->run && getpgid(keeper->command) == keeper->command)
        pass_signal(keeper, -keeper->command, note);
    else if (note->value == SIGCONT && (keeper->has_passed_a_stop || keeper->is_stopped))
        pass_signal(keeper, keeper->command, note);
}

/* What `run` has not reported by now was sent to the keeper alone, in place of the command. */
static void handle_pong(struct keeper *keeper, int serial)
{
    if (serial != keeper->serial)
        return;
    keeper->must_wake_run = false;
    keeper->ping_at_ms = UNKNOWN;
    for (int signal = 1; signal < NSIG; signal++) {
        struct sighting *sighting = &keeper->sightings[signal];
        if (sighting->is_seen && !sighting->is_shared)
            pass_signal(keeper, keeper->command, &(struct note){.value = signal});
        sighting->is_seen = false;
    }
}

/* A needless SIGCONT would cancel a stop signal on its way, or swallow someone else's SIGCONT. */
static bool may_be_stopped(pid_t pid)
{
    AUTO_CLOSE int proc_fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct process process;
    return process_read(proc_fd, pid, &process) < 0 || process.state == 'T';
}

/* `run` may be just about to stop itself, so it is looked at again and again until it answers. */
static void ping(struct keeper *keeper)
{
    const struct note note = {NOTE_PING, keeper->serial};
    bool is_sent =
        send(keeper->brief->notes_fd, &note, sizeof note, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
    if (keeper->must_wake_run && may_be_stopped(keeper->brief->run))
        kill(keeper->brief->run, SIGCONT);
    keeper->ping_at_ms =
        keeper->must_wake_run || !is_sent ? clock_uptime_ms() + PING_DELAY_MS : UNKNOWN;
}

static void follow_command(struct keeper *keeper, int status)
{
    bool was_stopped = keeper->is_stopped;
    keeper->is_stopped = WIFSTOPPED(status);
    if (keeper->is_stopped) {
        keeper->must_wake_run = false;
        note_send(keeper->brief->notes_fd, &(struct note){NOTE_STOPPED, WSTOPSIG(status)});
    } else if (was_stopped) {
        keeper->must_wake_run = true;
        ping_soon(keeper);
    }
}

static void reap(struct keeper *keeper)
{
    struct note ended = {NOTE_ENDED, .ended_ms = UNKNOWN};
    struct rusage usage;
    int status;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0;) {
        bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
        if (has_ended && usage.ru_maxrss > keeper->largest.ru_maxrss)
            keeper->largest = usage;
        if (pid != keeper->command)
            continue;
        follow_command(keeper, status);
        if (has_ended) {
            ended.value = status;
            ended.ended_ms = clock_uptime_ms();
            keeper->command = 0;
        }
    }
    if (is_known(ended.ended_ms)) {
        getrusage(RUSAGE_CHILDREN, &ended.usage);
        ended.largest = keeper->largest;
        note_send(keeper->brief->notes_fd, &ended);
    }
}

/* Returns when `run` is gone. Otherwise `run` kills the keeper once it has no more use for it. */
static void serve(struct keeper *keeper)
{
    struct pollfd events[] = {{keeper->brief->notes_fd, POLLIN},
                              {keeper->brief->signals_fd, POLLIN}};
    for (;;) {
        int64_t wait_ms =
            is_known(keeper->ping_at_ms) ? MAX(keeper->ping_at_ms - clock_uptime_ms(), 0) : -1;
        bool has_note = poll(events, ARRAY_LENGTH(events), (int)wait_ms) > 0 && events[0].revents;
        struct note note;
        if (has_note && !note_receive(events[0].fd, &note))
            return;
        take_sightings(keeper);
        if (has_note && note.kind == NOTE_SIGNAL)
            handle_signal_to_run(keeper, &note);
        if (has_note && note.kind == NOTE_PONG)
            handle_pong(keeper, note.value);
        reap(keeper);
        if (is_known(keeper->ping_at_ms) && clock_uptime_ms() >= keeper->ping_at_ms)
            ping(keeper);
    }
}

void keeper_main(const struct keeper_brief *brief)
{
    struct keeper keeper = {.brief = brief, .ping_at_ms = UNKNOWN};
    pid_t self = getpid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    keeper.command = fork();
    if (keeper.command == 0)
        become_command(brief, self);
    if (keeper.command < 0) {
        note_send(brief->notes_fd, &(struct note){NOTE_FORKED, error_result(errno)});
        _exit(EXIT_FAILURE);
    }
    take_own_name(brief->exec->words);
    /* The command may have missed what came before its fork, so `run` must pass that on. */
    take_sightings(&keeper);
    memset(keeper.sightings, 0, sizeof keeper.sightings);
    note_send(brief->notes_fd, &(struct note){NOTE_FORKED, keeper.command});
    close(brief->gate_fd);
    inheritance_release_pipes();
    close(STDERR_FILENO);

    serve(&keeper);
    if (keeper.command)
        kill(keeper.command, SIGKILL);
    cgroup_unmake(brief->cgroup, NULL);
    _exit(EXIT_FAILURE);
}
