/* What lies in and below a cgroup. */
#pragma once

#include <sys/types.h>

/*
 * Both walks skip cgroups that vanish meanwhile, and allocate nothing. A visitor's result other
 * than 0 stops the walk and is returned.
 */

/* Visits the cgroup, then each one below it. */
int cgroup_each_dir(int dir_fd, int (*visit)(void *context, int dir_fd), void *context);

/* Visits each process in and below the cgroup. One in another pid namespace may come as 0. */
int cgroup_each_pid(int dir_fd, int (*visit)(void *context, pid_t pid), void *context);
