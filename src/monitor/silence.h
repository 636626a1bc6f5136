/* Follows how regularly a job writes output, and for how long it has not. It reads no file. */
#pragma once

#include "model/job.h"

/* What the job did since the look before. */
enum output_sign {
    OUTPUT_NONE,
    OUTPUT_DATA, /* it moved data or used a GPU, which is progress but no log */
    OUTPUT_LINES,
};

/* Zeroed, it is ready. */
struct silence_tracker {
    int64_t active_at_ms, active_cpu_us; /* at the last look that saw a sign */
    int64_t first_lines_at_ms, last_lines_at_ms, looks_with_lines;
    int64_t longest_gap_ms; /* between signs, or before the first */
    bool is_silent;
};

/* Updates the job's columns on output and silence. Times are from the job's start. */
void silence_note(struct silence_tracker *tracker, enum output_sign sign, int64_t at_ms,
                  int64_t cpu_us, struct job *job);
