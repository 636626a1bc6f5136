/*
 * With memory.oom.group, the kernel kills the monitor along with the job. So while a kill is near,
 * the record says that the limit ran out, and the monitor takes that back if it lives.
 */
#pragma once

#include "cgroup/cgroup_set.h"
#include "model/metric.h"

struct group_kill {
    bool is_enabled;
    int64_t polled_ms;
    int64_t near_until_ms;
};

void group_kill_open(struct group_kill *kill, struct cgroup_dir memory);

struct group_kill_poll {
    const struct sample *before, *raw;
    int64_t limit_bytes; /* or UNKNOWN */
    int64_t age_ms;
    bool hit_limit; /* the kernel woke the monitor */
};

/* Whether a kill is near. Sets *again_in_ms to how soon to poll again, or UNKNOWN. */
bool group_kill_is_near(struct group_kill *kill, const struct group_kill_poll *poll,
                        int64_t *again_in_ms);
