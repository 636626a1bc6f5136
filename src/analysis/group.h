/* Gathers jobs into groups by one or more keys, with each group's totals and figures. */
#pragma once

#include "analysis/usage.h"
#include "base/name_index.h"
#include "model/job_filter.h"

enum {
    GROUP_MAX_KEYS = 4,
    GROUP_RECENT_SLOTS = 4096,
};

enum group_figure {
    FIGURE_MEMORY,
    FIGURE_CPU,
    FIGURE_WALL,
    FIGURE_COUNT,
};

/* The known values of one figure, in no order. */
struct group_values {
    int64_t *items;
    size_t count, capacity;
};

/* The runs that count in the reserved hours, by whether they count in the unused ones too. */
struct group_coverage {
    int64_t measured, unmeasured;
};

struct group {
    union cell keys[GROUP_MAX_KEYS]; /* a column's own type; text for any other key */
    struct span key_text;            /* all of them in one, to tell groups apart */
    int64_t runs;
    int64_t failures; /* failed, oom or timeout */
    int64_t oom_kills;
    int64_t shared_runs, partial_runs;
    bool has_basis[BASIS_COUNT]; /* some run has such a memory figure */
    int64_t last_started_ms;
    struct group_values values[FIGURE_COUNT];
    struct usage cpu, memory, gpus;
    struct group_coverage cpu_runs, memory_runs;
    int64_t gpu_runs, unmeasured_gpu_runs; /* those with GPUs; of them, those of unknown use */
    int64_t max_gpu_memory_bytes, gpu_energy_j;
};

/* Set the keys and the filter, and zero the rest. */
struct groups {
    struct job_key keys[GROUP_MAX_KEYS];
    size_t key_count;
    const struct job_filter *filter; /* hours count only inside its period; may be NULL */
    const char *finding;             /* the next job's value for a key of KEY_FINDING */
    struct group **items;            /* in no order */
    size_t count, capacity;
    struct name_index index;
    int64_t piece_from_ms, piece_to_ms;       /* the last span found to lie in one group */
    struct group *recent[GROUP_RECENT_SLOTS]; /* by a hash of the keys: faster than the index */
};

/* The columns that groups_add() reads. */
struct column_set groups_columns(const struct groups *groups);

/* Under a period, a job counts in each day, week or month in which it ran, with its hours there. */
bool groups_split_jobs(const struct groups *groups);

/* Returns 0, or -ENOMEM, after which the groups are only good for freeing. */
int groups_add(struct groups *groups, const struct job *job);

/* Whether the job belongs to the group that was made last. */
bool groups_last_holds(const struct groups *groups, const struct job *job);

/* The basis of all its memory figures, "mixed", or NULL if it has none. */
const char *group_memory_basis(const struct group *group);

/* Leaves them ready for new jobs. */
void groups_free(struct groups *groups);
