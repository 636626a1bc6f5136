/* One process, as /proc/PID/stat describes it. */
#pragma once

#include <sys/types.h>

#include "base/number.h"

struct process {
    pid_t pid, parent, group, session;
    char state;
    char name[16];
    int64_t threads;
    int64_t start_ticks; /* since boot; with the pid, it tells a process from a later one */
    int64_t user_ticks, system_ticks;
    int64_t children_user_ticks, children_system_ticks;
};

/* `proc_fd` is an open /proc. Returns 0, -ESRCH if the process is gone, or another error. */
int process_read(int proc_fd, pid_t pid, struct process *process);

int64_t process_ticks_to_ms(int64_t ticks);
