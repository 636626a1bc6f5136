/* Decides from a job's counters whether it has stalled. */
#include "monitor/stall.h"

enum {
    CHECKS_PER_STALL = 10
};

void stall_init(struct stall_tracker *tracker, int64_t after_ms, const struct progress_signs *first)
{
    *tracker = (struct stall_tracker){
        .after_ms = after_ms,
        .last = *first,
        .active_at_ms = first->at_ms,
        .progress_at_ms = first->at_ms,
    };
}

bool stall_check_is_due(const struct stall_tracker *tracker, int64_t at_ms)
{
    int64_t gap_ms = MIN(tracker->after_ms / CHECKS_PER_STALL, MINUTE_MS);
    return tracker->after_ms > 0 && at_ms - tracker->last.at_ms >= gap_ms;
}

static bool changed(int64_t before, int64_t after)
{
    return is_known(before) && is_known(after) && after != before;
}

bool stall_needs_process_io(const struct stall_tracker *tracker, const struct progress_signs *signs)
{
    const struct progress_signs *last = &tracker->last;
    /* Over 1% of a CPU is 10 microseconds in each millisecond. Unknown use is not idleness. */
    bool is_busy = !is_known(signs->cpu_us) || !is_known(last->cpu_us) ||
                   signs->cpu_us - last->cpu_us > (signs->at_ms - last->at_ms) * 10;
    /* A process that waits for its GPU keeps a CPU busy, also when that wait will never end. */
    is_busy &= !signs->gpus.all_spin;
    is_busy |= gpus_have_worked(last->gpus, signs->gpus, signs->at_ms - last->at_ms);
    return !is_busy && !changed(last->device_io_bytes, signs->device_io_bytes);
}

static void note_progress(struct stall_tracker *tracker, const struct progress_signs *signs)
{
    const struct progress_signs *last = &tracker->last;
    bool file_changed = changed(last->progress_stamp, signs->progress_stamp);
    bool is_active = !stall_needs_process_io(tracker, signs) ||
                     changed(last->process_io_bytes, signs->process_io_bytes);
    if (signs->was_suspended || file_changed || (is_active && !signs->reporter_has_run))
        tracker->active_at_ms = signs->at_ms;
    if (signs->was_suspended || file_changed || !is_known(signs->progress_stamp))
        tracker->progress_at_ms = signs->at_ms;
    tracker->last = *signs;
}

bool stall_check(struct stall_tracker *tracker, const struct progress_signs *signs, struct job *job)
{
    /* A first reading of the processes' I/O is only a baseline, and cannot show idleness. */
    bool lacks_baseline =
        is_known(signs->process_io_bytes) && !is_known(tracker->last.process_io_bytes);
    note_progress(tracker, signs);
    int64_t since_ms = MIN(tracker->active_at_ms, tracker->progress_at_ms);
    bool is_stalled = signs->at_ms - since_ms >= tracker->after_ms;
    if (!is_stalled ||
        (!tracker->is_stalled && lacks_baseline && since_ms < tracker->progress_at_ms)) {
        tracker->is_stalled = false;
        return false;
    }
    bool is_new = !tracker->is_stalled;
    if (is_new) {
        tracker->is_stalled = true;
        tracker->earlier_stalls_ms = MAX(job->stalled_ms, 0);
        job->stalls = MAX(job->stalls, 0) + 1;
        job->last_stall_offset_ms = since_ms;
        bool is_quiet = signs->at_ms - tracker->active_at_ms >= tracker->after_ms / 2;
        job->stall_cause = is_quiet ? STALL_QUIET : STALL_PROGRESS_FILE;
        if (is_quiet && signs->gpus.some_spin)
            job->stall_cause = STALL_GPU_SPINNING;
    }
    job->last_stall_ms = signs->at_ms - job->last_stall_offset_ms;
    job->stalled_ms = tracker->earlier_stalls_ms + job->last_stall_ms;
    return is_new;
}
