/* Gathers jobs into groups by one or more keys, with each group's totals and figures. */
#pragma once

#include "analysis/usage.h"
#include "model/job_key.h"

enum {
    GROUP_MAX_KEYS = 4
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

struct group {
    union cell keys[GROUP_MAX_KEYS]; /* a column's own type; text for a day or a tag */
    int64_t runs;
    int64_t failures; /* failed, oom or timeout */
    int64_t oom_kills;
    int64_t shared_runs, partial_runs;
    int64_t sacct_memory_runs; /* whose memory figure may hold page cache */
    int64_t last_started_ms;
    struct group_values values[FIGURE_COUNT];
    struct usage cpu, memory;

    uint64_t hash;
    size_t identity_length;
    char identity[]; /* for each key: whether it is known, its text, NUL */
};

/* Set the keys, and zero the rest. */
struct groups {
    struct job_key keys[GROUP_MAX_KEYS];
    size_t key_count;
    struct group **slots; /* a hash table; NULL where free */
    size_t slot_count, count;
};

/* The columns that groups_add() reads. */
job_column_set groups_columns(const struct groups *groups);

/* Returns 0 or -ENOMEM. */
int groups_add(struct groups *groups, const struct job *job);

/* for (size_t at = 0; (group = groups_next(groups, &at));), in no order. */
struct group *groups_next(const struct groups *groups, size_t *at);

void groups_free(struct groups *groups);
