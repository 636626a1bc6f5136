/* A record is what one source said about a job. A row is made from one or more of them. */
#pragma once

#include "model/job_column.h"

/* Runs its statement for each column in a set, with `column` as a size_t. */
#define FOR_EACH_COLUMN(column, set)                                              \
    for (job_column_set rest_ = (set), (column) = 0;                              \
         rest_ && ((column) = (size_t)__builtin_ctzll(rest_)) < JOB_COLUMN_COUNT; \
         rest_ &= rest_ - 1)

/* In the order in which they join a row. */
enum record_origin {
    ORIGIN_MONITOR,
    ORIGIN_BATCH_SYSTEM,
    ORIGIN_WORKFLOW_ENGINE,
};

struct record {
    int64_t id; /* in `records`; 0 if it is new, or an import that is stored as a row only */
    bool is_import;
    bool is_foreign; /* from another user's folder: only job.user can be trusted */
    size_t group;    /* set by match_records() */
    const struct record *next_in_group; /* its scratch space */
    struct job job;                     /* row_id is the row that it belongs to */
};

struct time_span {
    int64_t first_ms, last_ms;
};

/* How far the clocks of a scheduler and a node may differ. */
#define CLOCK_SLACK_MS (30 * SECOND_MS)

#define LAST_INSTANT_MS INT64_C(253402300799000) /* the end of the year 9999 */

/* False for a negative number, and for a time or a real beyond all reason. */
static inline bool cell_is_possible(enum cell_type type, union cell cell)
{
    if (type == CELL_TEXT)
        return true;
    if (cell_type_is_real(type))
        return cell.real >= 0 && cell.real <= 1e12;
    return cell.integer >= 0 && (type != CELL_INSTANT_MS || cell.integer <= LAST_INSTANT_MS);
}

/* Makes impossible values unknown, and fills in what follows from the rest. */
void record_normalise(struct record *record);

enum record_origin record_origin(const struct record *record);

/* Whether it is from a folder with nothing but max_rss and cpu_time. */
bool job_is_bare(const struct job *job);

/* False for a step, a generated id and a bare folder, which are always rows of their own. */
bool record_can_merge(const struct record *record);

/* From its start to its end; all of time if the start is unknown. */
struct time_span job_span(const struct job *job);
/* That, widened. Records join by id only if their reaches touch. */
struct time_span record_reach(const struct record *record);
struct time_span span_union(struct time_span a, struct time_span b);
/* The time between them. Negative if they overlap. */
int64_t span_gap_ms(struct time_span a, struct time_span b);

/* Whether the two are equal, or one is unknown. */
bool texts_agree(const char *a, const char *b);
/* Whether one of the first two ids is one of the other two. */
bool ids_meet(const char *id, const char *raw_id, const char *other_id, const char *other_raw_id);

/* Of two states, the one that says more about how a job went. */
enum job_state more_telling_state(enum job_state a, enum job_state b);

/* Copies the `columns` of `from`: all of them, or those that `job` does not know. */
void job_copy_columns(struct job *job, const struct job *from, job_column_set columns);
void job_fill_columns(struct job *job, const struct job *from, job_column_set columns);
/* Adds the tags whose keys are new, as far as they fit. */
void job_fill_tags(struct job *job, const struct job *from);
/* The columns of the recorded metrics. */
job_column_set metric_columns(void);
