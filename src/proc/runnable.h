/* Counts the threads that are running or waiting for a CPU, and the CPUs that they may run on. */
#pragma once

#include <sched.h>

#include "proc/process.h"

enum {
    RUNNABLE_MASKS_MAX = 32,
};

/* Zeroed, it is empty. */
struct runnable {
    int64_t threads;
    cpu_set_t cpus; /* that any of them may run on */
    struct runnable_mask {
        uint32_t hash;
        uint16_t cpus, threads; /* the second stops at the first */
    } masks[RUNNABLE_MASKS_MAX];
    size_t mask_count;
    int64_t placed_threads; /* that their own mask has a CPU for */
    /* Of the first few. */
    int64_t timed_threads, computing_threads;
    double wait_shares; /* summed over the timed threads */
};

void runnable_add_thread(struct runnable *runnable, const cpu_set_t *mask);

/* Adds the process's threads. Its pids must be ours. Returns how many files that took. */
int64_t runnable_add_process(struct runnable *runnable, int proc_fd, const struct process *process);

/* The most of them that their masks let run at once. It may be too high, and is never too low. */
int64_t runnable_usable_cpus(const struct runnable *runnable);

/* Whether most of them hardly ever sleep, and so would be runnable on an idle machine too. */
bool runnable_only_compute(const struct runnable *runnable);

/* Of the time that a thread wanted a CPU, the share that it waited: their mean, or NAN. */
double runnable_wait_share(const struct runnable *runnable);

/* The same for one thread, and from the text of its schedstat file. */
double thread_read_wait_share(int proc_fd, pid_t tid);
double schedstat_wait_share(struct span text);
