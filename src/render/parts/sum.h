/* A job's parts of one kind, with those that share a name on several nodes taken together. */
#pragma once

#include "model/part.h"

struct part_sum {
    /*
     * Without series or spans. Counts and CPU time are sums; memory and wall time are the highest
     * node's; what it held at the job's peak is that on the job's fullest node.
     */
    struct part part;
    int64_t nodes;
};

/* Zeroed, it is empty. */
struct part_sums {
    struct part_sum *items;
    size_t count, capacity;
};

/* Fills empty `sums`, in the order in which the names first come. Returns 0 or -ENOMEM. */
int parts_sum(const struct part_list *parts, enum part_kind kind, struct part_sums *sums);
void part_sums_free(struct part_sums *sums);

#define AUTO_PART_SUMS __attribute__((cleanup(part_sums_free)))

size_t parts_count_of(const struct part_list *parts, enum part_kind kind);

/* Whether it began with the job and ended with it, near enough. */
bool part_runs_throughout(const struct part *part, const struct job *job);

bool part_is_other(const struct part *part);
bool part_was_killed(const struct part *part);

/* The greater of its shares of the job's memory and CPU time. A victim outweighs all others. */
double part_weight(const struct part *part, const struct job *job);

/* The weightiest first, and `(other)` last. */
void part_sums_sort(struct part_sums *sums, const struct job *job);
