/* The database: opening it, and reading jobs from it. */
#pragma once

#include "model/job_detail.h"
#include "model/job_filter.h"
#include "model/job_sink.h"

struct store;

enum store_access {
    STORE_READ,  /* changes nothing on disk; -ENOENT if there is no database yet */
    STORE_WRITE, /* creates and migrates */
};

enum {
    STORE_LOCK_TIMEOUT_MS = 20000
};

/* A NULL `path` is an error that says to give one. -EBUSY, here and below: it stayed locked. */
int store_open(struct store **store, const char *path, enum store_access access,
               struct error *error);
/* The same, with another bound on each wait for a lock. */
int store_open_within(struct store **store, const char *path, enum store_access access,
                      int64_t lock_timeout_ms, struct error *error);
/* Takes NULL too. */
void store_close(struct store *store);

enum {
    STORE_MAX_SORT_KEYS = 8
};

struct job_order {
    size_t column;
    bool descending; /* unknown values come last either way */
};

struct job_query {
    const struct job_filter *filter; /* NULL: every job */
    /* The columns to fill, a derived one's inputs with it. The rest stay unknown. Fewer is faster.
     */
    job_column_set columns;
    bool with_tags;
    /* For totals: leaves out a step whose whole job has a row that passes the filter too. */
    bool without_covered_steps;
    /* None: any order, which is the fastest. */
    struct job_order order[STORE_MAX_SORT_KEYS];
    size_t order_count;
    int64_t limit; /* 0: none */
};

/* Delivers the jobs that match. However slow the sink is, it does not hold up a loader for long. */
int store_each_job(struct store *store, const struct job_query *query, const struct job_sink *sink,
                   struct error *error);

/* Without a filter this takes the same time at any size. */
int store_count_jobs(struct store *store, const struct job_filter *filter, int64_t *count,
                     struct error *error);

/* Fills a cleared `detail` for the job whose row_id a query gave. Not from inside a sink. */
int store_read_detail(struct store *store, int64_t row_id, struct job_detail *detail,
                      struct error *error);
