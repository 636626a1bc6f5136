/* Which jobs a command is about. */
#pragma once

#include "model/job_key.h"

enum {
    FILTER_MAX_TERMS = 256
};

/* An exact match on a text column or a tag. */
struct filter_term {
    int column;          /* -1 for a tag */
    struct span tag_key; /* for a tag */
    const char *value;   /* NULL: any job that has the tag */
};

/* Terms on the same column are alternatives, as are all those on tags. Different ones must all
 * hold. */
struct job_filter {
    struct filter_term terms[FILTER_MAX_TERMS];
    size_t term_count;
    int64_t since_ms; /* started at or after, or UNKNOWN */
    int64_t until_ms; /* started before, or UNKNOWN */
};

bool job_filter_is_empty(const struct job_filter *filter);
bool job_filter_matches(const struct job_filter *filter, const struct job *job);
