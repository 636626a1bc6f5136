/*
 * The keeper stands between `run` and the command:  run -> keeper -> command.
 *
 * It is a fresh subreaper, so that its children's use is the command's alone: a shell may exec
 * `run`, which then inherits the shell's children and their CPU time. It shares the command's
 * process group, so it can tell a signal that the command has too from one that only `run` got.
 * And it outlives a SIGKILL of `run`, to end the command and remove its cgroup.
 */
#pragma once

#include <sys/resource.h>

#include "cgroup/create.h"
#include "run/inheritance.h"

enum note_kind {
    /* From the keeper. */
    NOTE_FORKED,  /* value: the command's pid, or a negative errno */
    NOTE_STOPPED, /* value: the signal */
    NOTE_ENDED,   /* value: the wait status */
    NOTE_PING,
    /* From `run`. */
    NOTE_SIGNAL, /* value: the signal */
    NOTE_PONG,   /* value: the ping's; every signal that came before it has been reported */
};

struct note {
    enum note_kind kind;
    int value;
    /* NOTE_SIGNAL */
    pid_t sender;
    bool is_queued;
    union sigval payload;
    /* NOTE_ENDED */
    int64_t ended_ms;      /* on clock_uptime_ms() */
    struct rusage usage;   /* of all that the keeper has reaped */
    struct rusage largest; /* of the one with the highest ru_maxrss */
};

struct keeper_brief {
    const struct command_exec *exec;
    struct made_cgroup *cgroup; /* or NULL */
    pid_t run;
    int notes_fd;
    int gate_fd;    /* the command waits for a byte here, and answers with one if its exec fails */
    int signals_fd; /* a signalfd, which gives each process its own signals */
};

noreturn void keeper_main(const struct keeper_brief *brief);

void note_send(int fd, const struct note *note);
/* False at the end: the other side is gone. */
bool note_receive(int fd, struct note *note);
