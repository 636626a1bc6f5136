/* Takes one raw sample from the target's sources: the cgroup, /proc, or both. */
#pragma once

#include "cgroup/counters.h"
#include "monitor/helper_use.h"
#include "proc/tree.h"
#include "target/target.h"

struct probe {
    struct target *target;
    bool has_lowered_scope;
    struct counters counters;
    unsigned wanted_from_proc;
    struct proc_tree *tree;      /* opened when first needed */
    struct helper_uses *helpers; /* NULL in a job without GPU helpers; the owner sets it */
};

void probe_open(struct probe *probe, struct target *target);
void probe_close(struct probe *probe);

enum probe_depth {
    PROBE_CHEAP,
    PROBE_THOROUGH,
    PROBE_FIRST_OR_LAST,
};

/* Makes the job's scope partial while /proc is known to miss some of it. -ENODEV: the cgroup was
 * removed. */
int probe_sample(struct probe *probe, enum probe_depth depth, struct sample *sample,
                 struct error *error);

/* The metrics whose counters began with the job. */
struct metric_set probe_counted_from_zero(const struct probe *probe);

/* The job's processes, or NULL if they cannot be known. */
struct proc_tree *probe_tree(struct probe *probe, struct error *error);
