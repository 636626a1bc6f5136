/* A job with all that was recorded about it, from its folder or from the database. */
#pragma once

#include "model/part.h"

struct job_detail {
    struct job job;
    struct series series;
    struct part_list parts;
    /* Untrusted text, or NULL. */
    char *snapshot; /* the latest stall: the threads, then on_stall's output */
    char *log;      /* the monitor's messages */
    struct read_notes notes;

    /* From a folder only: what the latest poll saw. Else UNKNOWN and NAN. */
    int64_t rss_bytes;
    double cpu_rate; /* in CPUs */
};

static inline void job_detail_clear(struct job_detail *detail)
{
    job_clear(&detail->job);
    detail->series = (struct series){0};
    detail->parts = (struct part_list){0};
    detail->snapshot = detail->log = NULL;
    detail->notes = (struct read_notes){0};
    detail->rss_bytes = UNKNOWN;
    detail->cpu_rate = NAN;
}

/* Frees what a cleared or filled detail holds, and leaves it cleared. */
static inline void job_detail_free(struct job_detail *detail)
{
    series_free(&detail->series);
    parts_free(&detail->parts);
    free(detail->snapshot);
    free(detail->log);
    job_detail_clear(detail);
}

#define AUTO_DETAIL __attribute__((cleanup(job_detail_free)))
