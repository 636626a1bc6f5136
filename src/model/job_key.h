/* What jobs are grouped and chosen by: a column, a period of the calendar, the stem, or a tag. */
#pragma once

#include "model/job_column.h"

struct job_key {
    enum key_kind {
        KEY_COLUMN,
        KEY_TAG,
        KEY_FINDING, /* for groups alone, since a job has several; it is never parsed */
        /* Local, and of `started`. */
        KEY_DAY,
        KEY_WEEK,
        KEY_MONTH,
        KEY_STEM,
        KEY_KIND_COUNT,
    } kind;
    enum column_id column; /* that it is worked out from */
    const char *tag;
};

/* Room for a value that is worked out. */
struct key_text {
    char text[JOB_NAME_SIZE];
};

/* Takes a public column, "day", "week", "month", "stem" or "tag:NAME". It points into `text`. */
int job_key_parse(const char *text, struct job_key *key, struct error *error);

/* The key as a column of output. `name` is the text that it was parsed from. */
struct column job_key_column(const struct job_key *key, const char *name);

/* The job's value as text, or NULL if it has none. It points into `job` or `scratch`. */
const char *job_key_text(const struct job_key *key, const struct job *job,
                         struct key_text *scratch);

/* The value in the type of job_key_column(), as exact as its text. */
union cell job_key_cell(const struct job_key *key, const struct job *job, struct key_text *scratch);

/* The columns that these read. KEY_TAG reads the tags. */
struct column_set job_key_columns(const struct job_key *key);
