/* A job's columns: the rows of columns.def, sets of them, and access to a job through them. */
#pragma once

#include "model/field.h"
#include "model/job.h"
#include "model/merge_rule.h"

/* COLUMN_job_id and so on. Files hold the names, never these values. */
enum column_id {
#define ANY_COLUMN(name) COLUMN_##name,
#include "model/each_column.h"
    JOB_COLUMN_COUNT,
    /* In a trait that names a column. The first is text, so no trait can mean it. */
    NO_COLUMN = 0,
};

struct job_column {
    struct field field; /* without a header, the column is private: users do not see it */
    struct merge_rule merge;
    enum column_id leader;   /* it describes this figure, and so comes from the same source */
    enum column_id ratio[3]; /* the first, divided by the others */
    const char *if_newer; /* the choice that stands in for a later jobmon's; else it is unknown */
    bool keeps_floor;     /* above 0 it matters, even if it is from only a piece of the job */
    bool is_per_node;     /* an import that guessed it took the job for one node's */
    bool is_offset;       /* it counts from `started`, and moves with it */
    bool sorts_by_number; /* 9 before 10 */
    bool is_hot;          /* totals and advice read it, so the database keeps it near the front */
};

extern const struct job_column job_columns[JOB_COLUMN_COUNT];

static inline const struct column *job_column(enum column_id column)
{
    return &job_columns[column].field.column;
}

static inline bool job_column_is_public(enum column_id column)
{
    return job_column(column)->header != NULL;
}

/* Derived columns are worked out from others, and cannot be set. */
static inline bool job_column_is_derived(enum column_id column)
{
    return job_columns[column].ratio[0] != NO_COLUMN;
}

/* The column that holds a recorded metric's peak or total. */
enum column_id column_of_metric(enum metric metric);

/* The column of that name, private ones too, or -1. */
int job_column_find(struct span name);

/* Text points into `job` or at a constant. */
union cell job_get(const struct job *job, enum column_id column);
bool job_knows(const struct job *job, enum column_id column);
/* False if text was cut to fit, or is not among the column's choices. */
bool job_set(struct job *job, enum column_id column, union cell value);
void job_unset(struct job *job, enum column_id column);
void job_copy_column(struct job *job, const struct job *from, enum column_id column);

/* Used over granted, or NAN. */
double job_cpu_efficiency(const struct job *job);
double job_memory_efficiency(const struct job *job);

/* Whether an import only guessed the value, which one that was stated then overrules. */
bool job_is_inferred(const struct job *job, enum column_id column);
void job_mark_inferred(struct job *job, enum column_id column);

/* Zeroed, it is empty. */
struct column_set {
    uint64_t words[BITSET_WORDS(JOB_COLUMN_COUNT)];
};

#define COLUMN_SET(...)                                  \
    column_set_of((const enum column_id[]){__VA_ARGS__}, \
                  ARRAY_LENGTH(((const enum column_id[]){__VA_ARGS__})))

#define FOR_EACH_COLUMN(column, set)                                             \
    for (enum column_id(column) = bitset_next((set).words, JOB_COLUMN_COUNT, 0); \
         (column) < JOB_COLUMN_COUNT;                                            \
         (column) = bitset_next((set).words, JOB_COLUMN_COUNT, (column) + 1))

struct column_set column_set_of(const enum column_id columns[], size_t count);
struct column_set column_set_all(void);
/* The stored columns that it knows. Far quicker than asking for each, and most are unknown. */
struct column_set job_known_columns(const struct job *job);
void column_set_add_all(struct column_set *set, struct column_set more);

static inline bool column_set_has(const struct column_set *set, enum column_id column)
{
    return bitset_has(set->words, column);
}

static inline void column_set_put(struct column_set *set, enum column_id column, bool is_in)
{
    bitset_put(set->words, column, is_in);
}

static inline bool column_set_is_empty(const struct column_set *set)
{
    return bitset_next(set->words, JOB_COLUMN_COUNT, 0) == JOB_COLUMN_COUNT;
}

/* The columns that are not derived, and that it takes to know those in `columns`. */
struct column_set column_set_inputs(struct column_set columns);
