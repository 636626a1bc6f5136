/* The bounds beyond which a history's figure is a fault of its writer. Unknown is within them. */
#pragma once

#include "base/number.h"

/* The largest machines have 64 TiB. */
static inline bool memory_is_possible(int64_t node_bytes)
{
    return node_bytes <= 128 * KIB * GIB;
}

/*
 * A job that is not confined can use all the CPUs of its nodes, whatever it was granted. Without
 * its nodes, each of its CPUs may be on another.
 */
static inline bool cpu_time_is_possible(int64_t cpu_ms, int64_t wall_ms, int64_t cpus,
                                        int64_t nodes)
{
    const double most_cpus_on_node = 1024;
    /* Processes may outlive the end that is recorded, until they are killed. */
    const double grace_ms = 5 * MINUTE_MS;
    if (!is_known(wall_ms) || (nodes <= 0 && cpus <= 0))
        return true;
    double most_cpus = MAX((double)cpus, (double)(nodes > 0 ? nodes : cpus) * most_cpus_on_node);
    return (double)cpu_ms <= ((double)wall_ms + grace_ms) * most_cpus;
}
