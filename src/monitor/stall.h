/* Decides from a job's counters whether it has stalled. It reads no clock and no file. */
#pragma once

#include "model/job.h"

/* Counters may be UNKNOWN. Only their changes matter. */
struct vital_signs {
    int64_t at_ms;  /* from the job's start */
    int64_t cpu_us; /* without the monitor's own */
    int64_t device_io_bytes;
    int64_t process_io_bytes; /* costly, so read only when stall_needs_process_io() says */
    int64_t progress_stamp;   /* changes when the --progress file does */
    bool was_suspended;       /* at some time since the last look */
    bool is_disturbed; /* on_stall has run since the last look, so the counters say nothing */
};

struct stall_tracker {
    int64_t after_ms;
    struct vital_signs last;
    int64_t active_at_ms;   /* the last look that saw CPU or I/O */
    int64_t progress_at_ms; /* the last look that saw the file change */
    bool is_stalled;
    int64_t earlier_stalls_ms;
};

void stall_init(struct stall_tracker *tracker, int64_t after_ms, const struct vital_signs *first);

/* Looks are a tenth of stall_after apart, or a minute at most. A stall's length is that exact. */
bool stall_look_is_due(const struct stall_tracker *tracker, int64_t at_ms);

/* False if the cheap signs already show progress. */
bool stall_needs_process_io(const struct stall_tracker *tracker, const struct vital_signs *signs);

/* Updates the job's stall figures. True if a stall has just been recognised. */
bool stall_look(struct stall_tracker *tracker, const struct vital_signs *signs, struct job *job);
