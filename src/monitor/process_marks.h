/* Looks at the processes' high-water marks when the job's page faults say that one may have risen.
 */
#pragma once

#include <sys/types.h>

#include "monitor/process_spike.h"
#include "proc/budget.h"

struct process_mark {
    pid_t pid;
    bool is_seen; /* in the current look */
    int64_t start_ticks;
    struct process_memory memory;
};

/* Zeroed, it has yet to take its first look. */
struct process_marks {
    bool has_looked;
    struct sample looked;  /* the job at the last look */
    int64_t looked_ms;     /* by clock_uptime_ms() */
    int64_t highest_bytes; /* that any poll has shown since */
    int64_t job_peak_bytes;
    struct budget budget;
    /* The processes that were not small at the last look. The others count as new. */
    struct process_mark *marks;
    size_t count, capacity;
    bool has_left_some_out;
    /* Of the latest poll: the process with the highest spike, or 0; and what it held itself. */
    pid_t spike_pid;
    int64_t spike_process_bytes;
};

struct process_marks_poll {
    int proc_fd, cgroup_fd;
    const struct sample *raw;
    int64_t spike_bytes; /* what the kernel's mark shows for this poll, or UNKNOWN */
    bool is_last;
};

/* Returns a spike that no poll has shown, or UNKNOWN. */
int64_t process_marks_poll(struct process_marks *marks, const struct process_marks_poll *poll);

void process_marks_close(struct process_marks *marks);
