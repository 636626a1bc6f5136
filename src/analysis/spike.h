/* Estimates memory that came and went between two polls, from the kernel's high-water mark. */
#pragma once

#include "model/metric.h"

struct page_sizes {
    int64_t small_bytes, huge_bytes;
};

/* The job's highest memory between two raw samples, or UNKNOWN if nothing points to a spike. */
int64_t spike_between(const struct sample *before, const struct sample *after,
                      struct page_sizes pages);

/* The same, given that the job ran out of memory at `limit_bytes` in between. */
int64_t spike_at_limit(const struct sample *before, const struct sample *after,
                       int64_t limit_bytes);
