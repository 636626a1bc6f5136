/* The command of `run`, as seen from `run`: held, let go, and followed to its end. */
#pragma once

#include "run/keeper.h"

struct run_child {
    pid_t keeper, command;
    int notes_fd, gate_fd, signals_fd;
};

struct child_exit {
    int wait_status;
    bool was_executed;
    bool has_usage; /* not if the keeper was killed */
    int64_t wall_ms;
    struct rusage usage, largest;
};

/* Forks the keeper and the command, which waits short of its exec. Signals must be blocked. */
int run_child_prepare(struct run_child *child, const struct command_exec *exec,
                      struct made_cgroup *cgroup, struct error *error);

/* Lets the command go. Until its end, passes signals on to it, and stops whenever it stops. */
void run_child_follow(struct run_child *child, struct child_exit *result);

/* Ends the keeper, and with it a command that was never let go. Daemons live on. */
void run_child_dismiss(struct run_child *child);
