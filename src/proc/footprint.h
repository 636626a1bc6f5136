/* The anonymous and shared memory of one process. */
#pragma once

#include "proc/process.h"

struct footprint {
    int64_t bytes;       /* each page divided among the processes that map it */
    int64_t swap_bytes;  /* or UNKNOWN */
    int64_t shmem_bytes; /* the part of `bytes` that is not anonymous */
    int64_t
        lazy_free_bytes; /* left out of `bytes`: given back with MADV_FREE, and not used since */
    /* How far `bytes` can change when other processes map or unmap the same pages. */
    int64_t uncertain_bytes;
};

/*
 * Tries smaps_rollup, smaps and status in turn. The first two wait for the process's mmap lock (the
 * kernel's fs/proc/task_mmu.c). A process that has just ended uses 0 bytes.
 */
int footprint_read(int proc_fd, const struct process *process, struct footprint *footprint);

/* Takes no lock and needs no permission, but counts shared pages in full. */
int footprint_read_status(int proc_fd, pid_t pid, struct footprint *footprint);
