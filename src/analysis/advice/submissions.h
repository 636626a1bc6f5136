/*
 * Jobs that were submitted together, as the tasks of an array or of one run of a workflow are. They
 * are one sample of many sizes, and the order of their starts means nothing.
 */
#pragma once

#include "analysis/runs.h"

/* What submission_of_job() reads. */
struct column_set submission_columns(void);

/* For a run's `submission`. It is a hash: two that collide are taken for one, which is safe. */
uint32_t submission_of_job(const struct job *job);

/* Takes runs in the order of their starts, and moves each up to the first of its submission. */
void submissions_gather(struct run *runs, size_t count);

static inline bool same_submission(const struct run *a, const struct run *b)
{
    return a->submission && a->submission == b->submission;
}

/* The index after the last run of the submission that begins at `first`. */
size_t submission_end(const struct run *runs, size_t count, size_t first);

/* Counts whole submissions in a walk from the latest run back. Set `wanted`, and zero the rest. */
struct latest_submissions {
    size_t wanted, count;
    const struct run *last;
};

static inline bool latest_include(const struct latest_submissions *latest, const struct run *run)
{
    return latest->count < latest->wanted || same_submission(latest->last, run);
}

static inline void latest_take(struct latest_submissions *latest, const struct run *run)
{
    latest->count += !latest->last || !same_submission(latest->last, run);
    latest->last = run;
}
