/* A stretch of time, in milliseconds since 1970. */
#pragma once

#include "model/job.h"

struct period {
    int64_t first_ms, last_ms;
};

/* From its start to its end; all of time if the start is unknown. */
static inline struct period job_period(const struct job *job)
{
    if (!is_known(job->started_ms))
        return (struct period){-4 * LAST_INSTANT_MS, 4 * LAST_INSTANT_MS};
    int64_t wall_ms = MIN(MAX(job->wall_ms, 0), LAST_INSTANT_MS);
    return (struct period){job->started_ms, job->started_ms + wall_ms};
}

static inline int64_t period_length_ms(struct period period)
{
    return period.last_ms - period.first_ms;
}

static inline struct period period_union(struct period a, struct period b)
{
    return (struct period){MIN(a.first_ms, b.first_ms), MAX(a.last_ms, b.last_ms)};
}

/* The time between them. Negative if they overlap. */
static inline int64_t period_gap_ms(struct period a, struct period b)
{
    return MAX(a.first_ms, b.first_ms) - MIN(a.last_ms, b.last_ms);
}

/* How long after the start of `outer` it begins, once it is moved the least that puts it inside. */
static inline int64_t period_offset_within_ms(struct period inner, struct period outer)
{
    int64_t room_ms = period_length_ms(outer) - period_length_ms(inner);
    return MAX(MIN(inner.first_ms - outer.first_ms, room_ms), 0);
}
