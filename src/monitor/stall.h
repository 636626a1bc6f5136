/* Decides from a job's counters whether it has stalled. It reads no clock and no file. */
#pragma once

#include "model/job.h"

/* Zeroed for a job without GPUs. To spin is to be fully busy at idle power. */
struct gpu_signs {
    int64_t work_ms; /* busy and not spinning, summed over GPUs */
    bool some_spin, all_spin;
};

/* Whether they worked for over 1% of the time between the two. */
static inline bool gpus_have_worked(struct gpu_signs before, struct gpu_signs after,
                                    int64_t span_ms)
{
    return after.work_ms - before.work_ms > span_ms / 100;
}

/* Counters may be UNKNOWN. Only their changes matter. */
struct progress_signs {
    int64_t at_ms;  /* from the job's start */
    int64_t cpu_us; /* without the monitor's own */
    int64_t device_io_bytes;
    int64_t process_io_bytes; /* costly, so read only when stall_needs_process_io() says */
    int64_t progress_stamp;   /* changes when the --progress file does */
    bool was_suspended;       /* at some time since the last check */
    bool reporter_has_run;    /* since the last check, so CPU and I/O may be its own */
    struct gpu_signs gpus;
};

struct stall_tracker {
    int64_t after_ms;
    struct progress_signs last;
    int64_t active_at_ms;   /* the last check that saw CPU, GPU or I/O */
    int64_t progress_at_ms; /* the last check that saw the file change */
    bool is_stalled;
    int64_t earlier_stalls_ms;
};

void stall_init(struct stall_tracker *tracker, int64_t after_ms,
                const struct progress_signs *first);

/* Checks are a tenth of stall_after apart, or a minute at most. Stalls are timed to that. */
bool stall_check_is_due(const struct stall_tracker *tracker, int64_t at_ms);

/* False if the cheap signs already show progress. */
bool stall_needs_process_io(const struct stall_tracker *tracker,
                            const struct progress_signs *signs);

/* Updates the job's stall figures. True if a stall has just been recognised. */
bool stall_check(struct stall_tracker *tracker, const struct progress_signs *signs,
                 struct job *job);
