/*
 * The keeper is the process between `run` and the command:  run -> keeper -> command.
 *
 * - It is a new subreaper, so the use of its children is the command's alone. `run` cannot serve: a
 *   shell may exec it, and it then inherits the shell's children and their CPU time.
 * - It is in the command's process group. A signal that both it and `run` receive went to the group
 *   and has reached the command. A signal that only one of them receives is forwarded.
 * - It outlives a SIGKILL of `run`, to kill the command and remove its cgroup.
 */
#pragma once

#include <sys/resource.h>

#include "cgroup/create.h"
#include "run/inheritance.h"

enum keeper_message_kind {
    /* From the keeper. */
    KEEPER_FORKED,  /* value: the command's pid, or a negative errno */
    KEEPER_STOPPED, /* value: the signal */
    KEEPER_ENDED,   /* value: the wait status */
    KEEPER_PING,    /* value: a serial number */
    /* From `run`. */
    KEEPER_SIGNAL, /* value: the signal */
    KEEPER_PONG,   /* value: the ping's; every signal that came before it has been reported */
};

struct keeper_message {
    enum keeper_message_kind kind;
    int value;
    /* KEEPER_SIGNAL */
    pid_t sender; /* not known for a stop signal */
    bool is_queued;
    union sigval payload;
    /* KEEPER_ENDED */
    int64_t ended_ms;      /* on clock_uptime_ms() */
    struct rusage usage;   /* of all that the keeper has reaped */
    struct rusage largest; /* of the one with the highest ru_maxrss */
};

struct keeper_setup {
    const struct command_exec *exec;
    struct made_cgroup *cgroup; /* or NULL */
    pid_t run;
    int socket_fd;
    int gate_fd;    /* the command waits for a byte here, and answers with one if its exec fails */
    int signals_fd; /* a signalfd for all signals */
};

noreturn void keeper_main(const struct keeper_setup *setup);

/* For `run` and the keeper to wake each other. */
void continue_partner(pid_t partner);

void keeper_message_send(int fd, const struct keeper_message *message);
/* False at the end: the other side is gone. */
bool keeper_message_receive(int fd, struct keeper_message *message);
