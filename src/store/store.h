/* The database: opening it, and reading jobs from it. */
#pragma once

#include "merge/record.h"
#include "model/family.h"
#include "model/job_filter.h"
#include "model/job_sink.h"

struct store;

enum store_access {
    STORE_READ,  /* changes nothing on disk; -ENOENT if there is no database yet */
    STORE_WRITE, /* creates and migrates */
};

enum {
    STORE_LOCK_TIMEOUT_MS = 20000,
    STORE_MAX_RECORDS_PER_JOB = 16384,
};

/* A NULL `path` is an error that says to give one. -EBUSY, here and below: it stayed locked. */
int store_open(struct store **store, const char *path, enum store_access access,
               struct error *error);
/* The same, with another bound on each wait for a lock. */
int store_open_within(struct store **store, const char *path, enum store_access access,
                      int64_t lock_timeout_ms, struct error *error);
/* Jobs that are read from now on get their families by these rules, which must outlive the store.
 */
void store_use_families(struct store *store, const struct family_rules *rules);
/* Takes NULL too. */
void store_close(struct store *store);

enum {
    STORE_MAX_SORT_KEYS = 8
};

struct job_order {
    enum column_id column;
    bool descending; /* unknown values come last either way */
};

struct job_query {
    const struct job_filter *filter; /* NULL: every job */
    struct column_set columns;       /* the rest stay unknown; fewer is faster */
    bool with_tags;
    /* For totals: leaves out a step whose whole job has a row that passes the filter too. */
    bool without_covered_steps;
    enum part_kind having_parts; /* only the jobs that have a part of this kind */
    /* The sink waits for nothing, so it is called with the file locked, which is faster. */
    bool sink_is_quick;
    /* None: any order, which is the fastest. */
    struct job_order order[STORE_MAX_SORT_KEYS];
    size_t order_count;
    int64_t limit; /* 0: none */
    /* If set, just these rows, in this order. An earlier query with the same filter gave them. */
    const int64_t *row_ids;
    size_t row_id_count;
};

/* Delivers the jobs that match. However slow the sink is, it does not hold up a loader for long. */
int store_each_job(struct store *store, const struct job_query *query, const struct job_sink *sink,
                   struct error *error);

/* Without a filter this takes the same time at any size. */
int store_count_jobs(struct store *store, const struct job_filter *filter, int64_t *count,
                     struct error *error);

/* These take the row_id that a query gave, and are not for a quick sink. */

/* Appends the row's records, with their recordings. -ESTALE if the row is gone. */
int store_read_records(struct store *store, int64_t row_id, struct record_list *list,
                       struct error *error);
/* Fills a cleared `detail` from them. */
int store_read_detail(struct store *store, int64_t row_id, struct job_detail *detail,
                      struct error *error);
/*
 * Fills a cleared `detail` with all that findings need, for a row with all its columns. That takes
 * a look at the database only if the job had a monitor.
 */
int store_read_evidence(struct store *store, const struct job *row, struct job_detail *detail,
                        struct error *error);
/* Appends the row's parts of one kind, without their series. */
int store_read_parts(struct store *store, int64_t row_id, enum part_kind kind,
                     struct part_list *parts, struct error *error);

/* Returns 1 if loading this monitor's record would change none of its columns, else 0. */
int store_has_record(struct store *store, const struct record *record, struct error *error);

/*
 * Takes records from folders, and leaves the list as a load would leave the database: each stored
 * record that may share a row with them is added, and one from the same monitor replaces its own.
 */
int store_add_neighbours(struct store *store, struct record_list *list, struct error *error);
