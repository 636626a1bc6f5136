/* A job with all that was recorded about it, from its folder or from the database. */
#pragma once

#include "model/job.h"
#include "model/series.h"

struct job_detail {
    struct job job;
    struct series series;
    /* Lines about the latest stall: the threads, then on_stall's output. Untrusted text, or NULL.
     */
    char *snapshot;

    /* From a folder only: what the latest poll saw. Else UNKNOWN and NAN. */
    int64_t rss_bytes;
    double cpu_rate; /* in CPUs */
};

static inline void job_detail_clear(struct job_detail *detail)
{
    job_clear(&detail->job);
    detail->series = (struct series){0};
    detail->snapshot = NULL;
    detail->rss_bytes = UNKNOWN;
    detail->cpu_rate = NAN;
}

/* Frees what a cleared or filled detail holds, and leaves it cleared. */
static inline void job_detail_free(struct job_detail *detail)
{
    series_free(&detail->series);
    free(detail->snapshot);
    job_detail_clear(detail);
}
