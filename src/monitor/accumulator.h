/* Folds a monitor's raw samples into the job's totals and peaks. */
#pragma once

#include "model/job.h"

struct accumulator {
    struct metric_set counted_from_zero; /* metrics whose counters began with the job */
    bool peak_is_the_jobs;
    bool is_rising;            /* memory grew up to the latest reading, and none was freed lazily */
    struct sample raw;         /* the latest reading of each metric */
    struct sample before_fall; /* the earlier value of each counter that has just fallen */
    struct sample totals;      /* totals and peaks */
    int64_t max_rss_bytes;
    int64_t possible_rss_bytes; /* see that column */
};

void accumulator_init(struct accumulator *accumulator, struct metric_set counted_from_zero);

/*
 * Sets the raw sample's UNSAMPLED, given the time since the last good poll. Returns whether that
 * was a gap: the monitor was stopped or frozen, or its polls failed.
 */
bool accumulator_count_gap(const struct accumulator *accumulator, int64_t elapsed_ms,
                           int64_t interval_ms, struct sample *raw);

/* Adds a raw sample and the spike before it (or UNKNOWN), and fills in the series' point. */
void accumulator_add(struct accumulator *accumulator, const struct sample *raw, int64_t spike_bytes,
                     struct sample *point);

/* Raises the job's figures to what is known so far. */
void accumulator_apply(const struct accumulator *accumulator, struct job *job);
