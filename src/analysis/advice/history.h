/* Gathers jobs, in any order, into the subjects of advice. */
#pragma once

#include "analysis/advice/advice.h"
#include "analysis/group.h"

/* Set the keys and the tag, and zero the rest. */
struct advice_history {
    struct job_key keys[GROUP_MAX_KEYS]; /* a subject's name is their values */
    size_t key_count;
    const char *scale_tag; /* or NULL */

    /* Once it is finished: in the order of their names, and then their users. */
    struct subject *subjects;
    size_t count, capacity;
    size_t nameless_jobs; /* left out, since they have no value for any key */
    bool has_several_users;

    struct runs_by_name runs;
    struct name_index user_numbers, terms_numbers;
    char (*users)[JOB_TEXT_SIZE];
    struct request_terms *terms;
    size_t user_capacity, terms_capacity;
};

/* What advice_history_take() reads. */
struct column_set advice_history_columns(const struct advice_history *history);
bool advice_history_reads_tags(const struct advice_history *history);

/* For a job sink whose context is the history. */
int advice_history_take(void *context, const struct job *job, struct error *error);

/* Nothing may be taken afterwards. */
int advice_history_finish(struct advice_history *history, struct error *error);

void advice_history_free(struct advice_history *history);
