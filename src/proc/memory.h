/* Sums a job's memory, reading again only the processes whose share can have changed. */
#pragma once

#include "proc/table.h"

/* Zeroed, nothing has been summed. */
struct memory_sum {
    int64_t bytes, swap_bytes;            /* the second may be UNKNOWN */
    int64_t shmem_bytes, lazy_free_bytes; /* as in struct footprint */
    /* The most pages that the members had resident at a sum: a cheap sign of a new peak. */
    int64_t highest_resident_pages;
    int64_t last_resident_pages;
};

int memory_sum_update(struct memory_sum *sum, struct process_table *table, struct error *error);

/* Sets the members' footprints to their sizes, which is cheap, but counts shared pages in each. */
void memory_read_sizes(struct process_table *table);

/* Whether the job is larger than ever, or has grown much or lost a large process since the sum. */
bool memory_sum_is_outdated(const struct memory_sum *sum, const struct process_table *table,
                            bool can_afford_a_large_sum);
