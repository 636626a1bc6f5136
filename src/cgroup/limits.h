/* What a cgroup is allowed. */
#pragma once

#include "cgroup/locate.h"

/* Each searches from the level `from` up to the level `to`, and never past the mount point. */

/* The lowest memory limit at which the kernel kills, or UNKNOWN. */
int64_t cgroup_memory_limit_bytes(const struct cgroup_place *place, size_t from, size_t to);

/* The lowest at which it only takes pages away, or UNKNOWN. v2 also slows the job down there. */
int64_t cgroup_memory_soft_limit_bytes(const struct cgroup_place *place, size_t from, size_t to);

/* The lowest CPU quota in CPUs, or NAN. */
double cgroup_cpu_quota(const struct cgroup_place *place, size_t from, size_t to);

/* The size of the nearest cpuset that was chosen, and not just inherited; or UNKNOWN. */
int64_t cgroup_chosen_cpuset_size(const struct cgroup_place *place, size_t from, size_t to);

/* The size of the nearest cpuset, or UNKNOWN. */
int64_t cgroup_cpuset_size(const struct cgroup_place *place, size_t from, size_t to);
