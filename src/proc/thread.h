/* One thread, and what it waits on. */
#pragma once

#include "proc/process.h"

enum {
    NO_SYSTEM_CALL = -1
};

struct thread {
    pid_t tid;
    char name[16];
    char state;
    int64_t cpu_ms;
    char wait_channel[48]; /* the kernel function that it sleeps in, or "" */
    long call;             /* NO_SYSTEM_CALL if it is in none, or we may not know */
    uint64_t arguments[3];
};

/* What its stat file says, which is of the thread alone. */
int thread_read_stat(int proc_fd, pid_t pid, pid_t tid, struct process *task);

int thread_read(int proc_fd, pid_t pid, pid_t tid, struct thread *thread);

/*
 * The thread that holds the mutex which `thread` waits for, or 0. This reads the process's memory,
 * which waits for its memory lock.
 */
pid_t thread_find_lock_holder(int proc_fd, const struct thread *thread);

bool thread_waits_for_child(const struct thread *thread);

/* Such as "sleeping, waits for input on descriptor 0 (read, in pipe_read)". */
void thread_describe(const struct thread *thread, char *text, size_t size);
