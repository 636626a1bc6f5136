/* A job's columns: the one list behind the record, the database, CSV, JSON and tables. */
#pragma once

#include "model/job.h"

/* Columns are numbered from 0: the fields of a job, then one for each recorded metric. */
enum {
    JOB_FIELD_COLUMN_COUNT = 40,
    JOB_COLUMN_COUNT = JOB_FIELD_COLUMN_COUNT + METRIC_RECORDED_COUNT,
};

/* A set of columns: bit N stands for column N. */
typedef uint64_t job_column_set;
#define JOB_ALL_COLUMNS UINT64_MAX
_Static_assert(JOB_COLUMN_COUNT <= 64, "job_column_set is too narrow");

const struct column *job_column(size_t column);

/* Private columns are stored, but users do not see them, so they may change. */
bool job_column_is_public(size_t column);
/* Derived columns are computed from others, and cannot be set. */
bool job_column_is_derived(size_t column);
/* For a column that holds an enum, its names as in job.h; else NULL. */
const char *const *job_column_choices(size_t column);

/* The column of that name, private ones too, or -1. */
int job_column_find(struct span name);
/* The set of a space-separated list of names. For names in the program, which must exist. */
job_column_set job_columns_named(const char *names);

/* Text points into `job` or at a constant. */
union cell job_get(const struct job *job, size_t column);
/* False if text was cut to fit, or is not among the column's choices. */
bool job_set(struct job *job, size_t column, union cell value);
void job_unset(struct job *job, size_t column);
