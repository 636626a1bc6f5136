/* Whether a phase or a step was too brief for the polls to have seen its peak. */
#pragma once

#include "monitor/process_spike.h"
#include "monitor/spike.h"

/* The most that page faults between two samples can have brought in; 0 if none are counted. */
static inline int64_t faulted_bytes_between(const struct sample *before, const struct sample *after)
{
    int64_t page_bytes = getpagesize();
    return process_spike_faulted_bytes(
        &(struct process_evidence){before, after, .page_bytes = page_bytes,
                                   .huge_page_bytes = spike_huge_page_bytes(page_bytes)});
}

/* True if no poll fell in its second half, when memory may have been well above what was seen. */
static inline bool peak_may_be_unseen(int64_t unpolled_ms, int64_t wall_ms, int64_t seen_bytes,
                                      int64_t possible_bytes)
{
    return unpolled_ms > wall_ms / 2 && possible_bytes - seen_bytes > MAX(8 * MIB, seen_bytes / 20);
}
