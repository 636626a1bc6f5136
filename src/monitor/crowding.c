/* Decides whether a job's threads stand in each other's way. */
#include "monitor/crowding.h"

/*
 * Light threads pile up in the run queue too, behind a neighbour or a quota. So threads that also
 * sleep count only while the job itself has this much of their CPUs.
 */
static const double LEAST_OWN_SHARE = 0.6;
static const double LEAST_WAIT_SHARE = 0.2;

static enum crowd_kind kind_of(const struct crowd_look *look)
{
    if (look->threads <= look->usable_cpus || look->wait_share < LEAST_WAIT_SHARE)
        return CROWD_NONE;
    if (look->usable_cpus * 4 <= MIN(look->threads, look->granted_cpus) * 3)
        return CROWD_PINNED;
    return look->threads >= 2 * look->usable_cpus ? CROWD_OVERSUBSCRIBED : CROWD_NONE;
}

static int64_t mean_of(double sum, const struct crowd_sums *sums)
{
    return (int64_t)(sum / sums->length_ms + 0.5);
}

static void set_columns(const struct crowd_tracker *tracker, struct job *job)
{
    const struct crowd_sums *pinned = &tracker->sums[CROWD_PINNED];
    const struct crowd_sums *sums = &tracker->sums[CROWD_OVERSUBSCRIBED];
    if (pinned->length_ms >= sums->length_ms)
        sums = pinned;
    job->crowded_ms = (int64_t)sums->length_ms;
    job->crowded_threads = mean_of(sums->threads, sums);
    job->crowded_cpus = mean_of(sums->usable_cpus, sums);
    job->pinned_from_cpus = sums == pinned ? mean_of(sums->granted_cpus, sums) : UNKNOWN;
    job->crowded_wait_share = sums->wait_share / sums->length_ms;
}

void crowding_note(struct crowd_tracker *tracker, const struct crowd_look *look, struct job *job)
{
    enum crowd_kind kind = kind_of(look);
    double length_ms = (double)(look->at_ms - tracker->last_at_ms);
    double used_ms = (double)(look->cpu_us - tracker->last_cpu_us) / 1000;
    bool is_own_doing =
        look->only_compute || used_ms >= LEAST_OWN_SHARE * (double)look->usable_cpus * length_ms;
    /* One look may have met a burst, so only the time between two that agree counts. */
    if (kind != CROWD_NONE && kind == tracker->last_kind && length_ms > 0 && is_own_doing) {
        struct crowd_sums *sums = &tracker->sums[kind];
        sums->length_ms += length_ms;
        sums->threads += length_ms * (double)look->threads;
        sums->usable_cpus += length_ms * (double)look->usable_cpus;
        sums->granted_cpus += length_ms * (double)look->granted_cpus;
        sums->wait_share += length_ms * look->wait_share;
        set_columns(tracker, job);
    }
    tracker->last_kind = kind;
    tracker->last_at_ms = look->at_ms;
    tracker->last_cpu_us = look->cpu_us;
}
