/* `run`'s side of the keeper: forks the command, releases it, and waits for its end. */
#pragma once

#include "run/keeper.h"

struct run_child {
    pid_t keeper, command; /* each is 0 once it has ended */
    int socket_fd, gate_fd;
    int stops_fd, signals_fd; /* signalfds: for the stop signals, and for the rest */
    int held_stop;            /* a stop signal that was reported and is left pending, or 0 */
    int64_t held_until_ms;
};

struct child_exit {
    int wait_status;
    bool was_executed;
    bool has_usage; /* not if the keeper was killed */
    int64_t wall_ms;
    struct rusage usage, largest;
};

/*
 * Forks the keeper and the command, which waits before its exec. Signals must be blocked. -EAGAIN:
 * a limit on processes is reached, or with `needs_room` is near.
 */
int run_child_prepare(struct run_child *child, const struct command_exec *exec,
                      struct made_cgroup *cgroup, bool needs_room, struct error *error);

/* Releases the command. Until it ends, forwards signals to it, and stops whenever it stops. */
void run_child_follow(struct run_child *child, struct child_exit *result);

/* Kills the keeper, and the command if it was never released. The command's daemons live on. */
void run_child_close(struct run_child *child);
