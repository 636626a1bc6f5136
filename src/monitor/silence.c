/* Follows how regularly a job writes output, and for how long it has not. */
#include "monitor/silence.h"

enum {
    LOOKS_FOR_REGULAR = 5
};

void silence_note(struct silence_tracker *tracker, enum output_sign sign, int64_t at_ms,
                  int64_t cpu_us, struct job *job)
{
    int64_t silent_ms = at_ms - tracker->active_at_ms;
    bool was_silent = tracker->is_silent;
    tracker->is_silent = sign == OUTPUT_NONE;
    if (tracker->is_silent) {
        int64_t used_ms = MAX(cpu_us - tracker->active_cpu_us, 0) / 1000;
        job->silent_cpus = (double)used_ms / (double)MAX(silent_ms, 1);
    } else {
        tracker->longest_gap_ms = MAX(tracker->longest_gap_ms, silent_ms);
        tracker->active_at_ms = at_ms;
        tracker->active_cpu_us = cpu_us;
    }
    if (sign == OUTPUT_LINES) {
        if (!tracker->looks_with_lines++)
            tracker->first_lines_at_ms = at_ms;
        tracker->last_lines_at_ms = at_ms;
    }
    /* A job that is being killed has last words, so its silence stands until the next look. */
    if (was_silent && !tracker->is_silent)
        return;
    job->silent_ms = at_ms - tracker->active_at_ms;
    if (tracker->looks_with_lines >= LOOKS_FOR_REGULAR) {
        job->output_ms = tracker->last_lines_at_ms - tracker->first_lines_at_ms;
        job->output_gap_ms = tracker->longest_gap_ms;
    }
}
