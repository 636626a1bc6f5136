/* Works out memory and cache where a kernel's own keys for them mislead. No I/O. */
#pragma once

#include "model/metric.h"

/* What is remembered between two samples. Zeroed, it is ready for the first. */
struct memory_parts {
    int64_t unexplained_bytes; /* of the charge */
};

/*
 * Corrects RSS and CACHE, and sets LAZY_FREE. That is an upper bound: a page that was freed and
 * then written again stays in it. `hugetlb_pool_bytes` is the member of struct cgroup_set.
 */
void memory_parts_settle(struct memory_parts *parts, int64_t hugetlb_pool_bytes,
                         struct sample *sample);
