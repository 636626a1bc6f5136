/* Which of a job's GPUs did any work, by its parts. */
#pragma once

#include "model/part.h"

/* The counts are UNKNOWN without parts, or if the busy time of one is. */
struct gpu_use {
    int64_t listed; /* 0 without parts */
    int64_t used, most_used_on_a_node;
    bool has_shared, has_slice;
};

/* A node's parts must follow one another. */
struct gpu_use gpu_use_of(const struct part_list *parts);

/* More than the moment that it takes to open a GPU, which frameworks do to each that they see. */
bool gpu_did_work(int64_t busy_ms, int64_t wall_ms);
