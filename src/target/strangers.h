/* Who else is in a cgroup that no scheduler vouches for. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct company {
    bool has_stranger;
    pid_t stranger;  /* the first that was found; 0 if it is in another pid namespace */
    bool has_family; /* the process itself, or an ancestor, descendant or member of its group */
};

/*
 * Looks in and below a cgroup, from the point of view of `pid`, and stops at the first stranger. So
 * its cost follows the job's size. `is_live` is false for a captured /proc.
 */
int company_survey(int dir_fd, int proc_fd, bool is_live, pid_t pid, struct company *company);
