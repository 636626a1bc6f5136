/* The anonymous and shared memory of one process. */
#pragma once

#include "proc/process.h"

/* A monitor holds one for each process, so the lesser figures are small. They stop at 4 TiB. */
struct footprint {
    int64_t bytes;          /* each page divided among the processes that map it */
    uint32_t swap_kib;      /* or SWAP_UNKNOWN */
    uint32_t shmem_kib;     /* the part of `bytes` that is not anonymous */
    uint32_t lazy_free_kib; /* left out of `bytes`: given back with MADV_FREE, and not used since */
    /* How far `bytes` can change when other processes map or unmap the same pages. */
    uint32_t uncertain_kib;
};

#define SWAP_UNKNOWN UINT32_MAX
#define NO_FOOTPRINT ((struct footprint){.swap_kib = SWAP_UNKNOWN})

/*
 * Tries smaps_rollup, smaps and status in turn. The first two wait for the process's mmap lock (the
 * kernel's fs/proc/task_mmu.c). A process that has just ended uses 0 bytes.
 */
int footprint_read(int proc_fd, const struct process *process, struct footprint *footprint);

/* Takes no lock and needs no permission, but counts shared pages in full. */
int footprint_read_status(int proc_fd, pid_t pid, struct footprint *footprint);
