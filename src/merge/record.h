/* A record is what one monitor or one import said about a job. A row is made from one or more. */
#pragma once

#include "merge/period.h"
#include "merge/recording.h"

struct record {
    int64_t id; /* in `records`; 0 if it is new, or an import that is stored as a row only */
    bool is_import;
    bool is_foreign;  /* from another user's folder: only job.user can be trusted */
    bool has_unknown; /* it is stored with a value that only a later jobmon knows */
    size_t group;     /* set by match_records() */
    const struct record *next_in_group; /* its scratch space */
    struct recording recording;
    struct job job; /* row_id is the row that it belongs to */
};

/* Zeroed, it is empty. */
struct record_list {
    struct record **records;
    size_t count, capacity;
};

/* Appends a record that knows nothing. NULL for want of memory. */
struct record *record_list_add(struct record_list *list);
/* Frees one, and puts the last in its place. */
void record_list_remove(struct record_list *list, size_t place);
void record_list_free(struct record_list *list);
#define AUTO_RECORD_LIST __attribute__((cleanup(record_list_free)))

/* Makes all but its job unknown. It must hold no recording. */
void record_reset(struct record *record, bool is_import);

/* Makes impossible values unknown, and fills in what follows from the rest. */
void record_normalise(struct record *record);

enum source_kind record_kind(const struct record *record);

/* Whether it is from a folder with nothing but max_rss and cpu_time. */
bool job_is_bare(const struct job *job);

/* Whether its id is that of a workflow's task, which is an id only within the workflow. */
bool job_id_is_task(const struct job *job);

/* Whether a workflow engine spoke for it. */
bool job_is_in_workflow(const struct job *job);

/* It has a state, and that is not `running`. */
bool job_is_finished(const struct job *job);

/* Of two states, the one that says more about how a job went. */
enum job_state more_telling_state(enum job_state a, enum job_state b);

/* Adds the tags whose keys are new, as far as they fit. */
void job_fill_tags(struct job *job, const struct job *from);

/* Takes the ids of `from` if they are better: an array task's 120_3 over its raw id, or a batch
 * system's over a workflow's. */
void job_take_better_id(struct job *job, const struct job *from);
