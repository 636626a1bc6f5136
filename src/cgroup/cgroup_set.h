/* The cgroup directories that stand for a job, held open. */
#pragma once

#include "model/metric.h"

struct cgroup_dir {
    int version; /* 1 or 2; 0 where this controller has no directory to read for the job */
    int fd;      /* O_RDONLY | O_DIRECTORY, valid if version is not 0 */
};

/* Zeroed, it is empty. Controllers in the same directory share one descriptor. */
struct cgroup_set {
    struct cgroup_dir dirs[CONTROLLER_COUNT];
    /* The machine's reserved huge pages, if they count against memory limits; else 0. */
    int64_t hugetlb_pool_bytes;
};
