/*
 * Finds out whether a cgroup that no scheduler made holds only one job. A relative of a process is
 * the process itself, an ancestor, a descendant or a member of its process group. Any other process
 * but jobmon is a stranger.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct occupants {
    bool has_stranger;
    pid_t stranger; /* the first that was found; 0 if it is in another pid namespace */
    bool has_relative;
};

/*
 * Compares the processes in and below a cgroup with `pid`. It stops at the first stranger, so its
 * cost follows the size of the job. `is_live` is false for a captured /proc.
 */
int occupants_find(int dir_fd, int proc_fd, bool is_live, pid_t pid, struct occupants *occupants);
