/* What jobs are grouped and chosen by: a column, the day, or a tag. */
#pragma once

#include "model/job_column.h"

struct job_key {
    enum {
        KEY_COLUMN,
        KEY_DAY, /* the local date of `started` */
        KEY_TAG,
    } kind;
    enum column_id column;
    const char *tag;
};

/* Takes a public column's name, "day" or "tag:NAME". The key points into `text`. */
int job_key_parse(const char *text, struct job_key *key, struct error *error);

/* The job's value as text, or NULL if it has none. It points into `job` or `scratch`. */
const char *job_key_value(const struct job_key *key, const struct job *job, struct label *scratch);

/* The columns that job_key_value() reads. KEY_TAG reads the tags. */
struct column_set job_key_columns(const struct job_key *key);
