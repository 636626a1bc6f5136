/* Folds a monitor's raw samples into the job's totals and peaks. */
#pragma once

#include "model/job.h"

struct tally {
    struct metric_set counted_from_zero; /* metrics whose counters began with the job */
    bool peak_is_the_jobs;
    struct sample raw;         /* the latest reading of each metric */
    struct sample before_fall; /* of counters that fell at their latest reading */
    struct sample totals;      /* totals and peaks */
    int64_t max_rss_bytes;
};

void tally_init(struct tally *tally, struct metric_set counted_from_zero);

/* Takes a raw sample and the spike before it, or UNKNOWN, and gives them as a series has them. */
void tally_add(struct tally *tally, const struct sample *raw, int64_t spike_bytes,
               struct sample *point);

/* Raises the job's figures to what is known so far. */
void tally_apply(const struct tally *tally, struct job *job);
