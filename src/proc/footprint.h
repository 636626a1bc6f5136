/* The anonymous and shared memory of one process. */
#pragma once

#include "proc/process.h"

struct footprint {
    int64_t bytes;      /* each page divided among the processes that map it */
    int64_t swap_bytes; /* or UNKNOWN */
    /* How far `bytes` can move through what other processes do. */
    int64_t exposed_bytes;
};

/*
 * Uses the best file that the kernel has and lets us read. It waits for the process's memory lock.
 * A process that has just ended has nothing. Returns 0 or an error.
 */
int footprint_read(int proc_fd, const struct process *process, struct footprint *footprint);

/* Takes no lock and needs no permission, but counts shared pages in full. */
int footprint_read_roughly(int proc_fd, pid_t pid, struct footprint *footprint);
