/* Estimates memory that came and went between two polls, from the kernel's high-water mark. */
#pragma once

#include "model/metric.h"

struct spike_evidence {
    const struct sample *before, *after; /* raw */
    int64_t page_bytes, huge_page_bytes;
    int64_t limit_bytes; /* or UNKNOWN */
    /* An upper bound on the page cache added between the two, from /proc/PID/io; or UNKNOWN. */
    int64_t cache_inflow_bytes;
    int64_t helper_bytes; /* what GPU helpers may have held in between, and at neither sample */
};

/* The job's highest memory between the two samples, or UNKNOWN if nothing points to a spike. */
int64_t spike_estimate(const struct spike_evidence *evidence);

/* The same, given that the job ran out of memory at its limit in between. */
int64_t spike_at_limit(const struct spike_evidence *evidence);

/* A huge page is what one page of 8-byte table entries maps. */
static inline int64_t spike_huge_page_bytes(int64_t page_bytes)
{
    return page_bytes / 8 * page_bytes;
}
