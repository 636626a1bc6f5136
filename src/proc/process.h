/* One process, as /proc/PID/stat describes it. */
#pragma once

#include <signal.h>
#include <sys/types.h>
#include <sys/wait.h>

#include "base/number.h"

struct process {
    pid_t pid, parent, group, session;
    char state;
    char name[16];
    bool is_thread : 1;        /* not a main thread: /proc does not list it, but can open it */
    bool has_not_executed : 1; /* forked, and still running its parent's program */
    bool ignores_children : 1; /* the kernel reaps them, and adds their use to nobody's */
    bool is_exiting : 1;
    bool has_wait_status : 1;
    uint16_t wait_status; /* once it is exiting; also 0 where we may not see it */
    int32_t threads;
    int64_t start_ticks; /* since boot; with the pid, it tells a process from a later one */
    int64_t user_ticks, system_ticks;
    int64_t children_user_ticks, children_system_ticks;
    int64_t minor_faults, children_minor_faults;
    uint32_t major_faults, children_major_faults; /* each waits for a disk, so this is plenty */
    int64_t resident_pages; /* file pages too; UNKNOWN if the line ends before it */
};

/* Parses the text of a stat file, which may be anything. Returns 0, -ESRCH or -EINVAL. */
int process_parse(struct span text, struct process *process);

/* `proc_fd` is an open /proc. Returns 0, -ESRCH if the process is gone, or another error. */
int process_read(int proc_fd, pid_t pid, struct process *process);

int64_t process_ticks_to_ms(int64_t ticks);

/* As a shell gives it: 128 + N for death by signal N. */
static inline int process_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static inline bool process_was_killed(const struct process *process)
{
    return process->has_wait_status && process->wait_status == SIGKILL;
}

/* It has exited and waits to be reaped. A main thread that left others running has not. */
static inline bool process_has_exited(const struct process *process)
{
    return (process->state == 'Z' || process->state == 'X') && process->threads <= 1;
}
