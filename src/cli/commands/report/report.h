/* What the parts of `report` share. */
#pragma once

#include "cli/command.h"
#include "model/job_filter.h"

enum {
    REPORT_TABLE_ROWS = 20 /* without --limit */
};

/* A key as a column of the output. It points into itself, so it is never copied. */
struct key_column {
    struct job_key key;
    struct column column;
    char name[JOB_TEXT_SIZE];
};

/* Takes what job_key_parse() does. */
int key_column_parse(struct key_column *column, struct span name, struct error *error);

/* Each returns the exit status. */
int report_jobs(const struct invocation *invocation, const struct job_filter *filter);
int report_groups(const struct invocation *invocation, const struct job_filter *filter);
int report_parts(const struct invocation *invocation, const struct job_filter *filter);
