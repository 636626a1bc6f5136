/* What wait4() proves about a peak of memory that no poll saw. */
#pragma once

#include <sys/resource.h>

#include "base/number.h"

/* The whole machine's counters, from /proc/vmstat. They bound what any one process did. */
struct page_counts {
    int64_t allocated, huge_faults; /* each may be UNKNOWN */
};

struct page_counts page_counts_read(void);
struct page_counts page_counts_since(const struct page_counts *before);

/*
 * ru_maxrss counts mapped files too. This returns the part that must have been anonymous or shared
 * memory, or UNKNOWN where the page faults do not show that. `meanwhile` covers the process's life.
 */
int64_t rusage_peak_bytes(const struct rusage *usage, const struct page_counts *meanwhile,
                          int64_t page_bytes);
