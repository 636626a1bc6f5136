/* Notice of the cgroups that are made and removed right below one, at no cost while none is. */
#pragma once

#include <stdbool.h>

enum cgroup_change {
    CGROUP_MADE = 1,
    CGROUP_REMOVED = 2,
};

/* A process can have only one, and must keep SIGIO and SIGURG blocked. */
struct cgroup_notices {
    int signal_fd; /* readable after a change; -1 if the kernel gives no notice */
    int made_fd, removed_fd;
};

void cgroup_notices_open(struct cgroup_notices *notices, int dir_fd);
void cgroup_notices_close(struct cgroup_notices *notices);

/* The changes since the last call, as a set of enum cgroup_change. Without notice, all. */
unsigned cgroup_notices_take(const struct cgroup_notices *notices);
/* The same, but they are left for the next call. */
unsigned cgroup_notices_peek(const struct cgroup_notices *notices);
