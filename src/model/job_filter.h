/* Which jobs a command is about. */
#pragma once

#include "model/finding.h"
#include "model/job_detail.h"
#include "model/job_key.h"

enum {
    FILTER_MAX_TERMS = 256,
    FILTER_MAX_FINDINGS = 64,
    FILTER_LIST_BYTES = 8192,
};

/* An exact match on a text column or a tag. A workflow also matches its runs, such as NAME/run1. */
struct filter_term {
    int column;          /* -1 for a tag */
    struct span tag_key; /* for a tag */
    const char *value;   /* NULL: any job that has the tag */
};

/* Jobs that have one of some kinds of finding. The model cannot work those out, so it is told how.
 */
struct finding_filter {
    const char *kinds[FILTER_MAX_FINDINGS];
    size_t count;
    const struct finding_settings *settings;
    bool (*passes)(const struct finding_filter *filter, const struct job_detail *detail);
};

/* Terms that are alternatives form a set, and a job must match one term of every set. */
struct job_filter {
    struct filter_term terms[FILTER_MAX_TERMS];
    size_t term_count;
    int64_t since_ms; /* started at or after, or UNKNOWN */
    int64_t until_ms; /* started before, or UNKNOWN */
    bool needs_all_tags;
    /* It ran at some time from the first up to the second. Zeroed, any time will do. */
    int64_t during_from_ms, during_to_ms;
    struct finding_filter findings;
    char list_text[FILTER_LIST_BYTES]; /* holds the values that were given in lists */
};

bool job_filter_is_empty(const struct job_filter *filter);

/* Terms on one column are. So are all those on tags, or with needs_all_tags those on one key. */
bool job_filter_are_alternatives(const struct job_filter *filter, size_t term, size_t other);

/* Tests all but the findings, for which a row is not enough. */
bool job_filter_matches(const struct job_filter *filter, const struct job *job);
bool job_filter_matches_findings(const struct job_filter *filter, const struct job_detail *detail);

/* How much of a job's wall time lies in the period, from 0 to 1. It is 1 without a period. */
double job_filter_share_inside(const struct job_filter *filter, const struct job *job);

/* Such as "name=model, tag:version=2, since 2026-01-31T00:00:00Z". Empty for a NULL filter. */
void job_filter_describe(const struct job_filter *filter, char *text, size_t size);
