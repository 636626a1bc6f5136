/* What a process has read and written, and how much of that is progress. */
#pragma once

#include "proc/process.h"

/* /proc/PID/io. It includes the children that the process has reaped. */
struct io_counters {
    int64_t read_bytes, written_bytes; /* through system calls, to anything */
    uint32_t reads, writes;            /* these wrap around, and only their growth is used */
    int64_t device_read_bytes, device_written_bytes;
};

/* With `children_only`, what the main thread did itself is left out. */
int io_counters_read(int proc_fd, pid_t pid, bool children_only, struct io_counters *io);

/*
 * The bytes between two readings that show work. `startup_faults` are the page faults of the
 * processes that were started meanwhile.
 */
int64_t io_progress_bytes(const struct io_counters *before, const struct io_counters *after,
                          int64_t startup_faults);
