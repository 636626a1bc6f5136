/* One of the scheduler's steps, read from its cgroup for as long as that is there. */
#pragma once

#include "monitor/helper_use.h"
#include "monitor/part_tally.h"
#include "sched/steps.h"
#include "target/target.h"

/* The few metrics of a sample that tell of a spike. A node may run many steps at once. */
struct memory_reading {
    int64_t values[7];
};

struct memory_reading memory_reading_of(const struct sample *sample);
struct sample memory_reading_sample(const struct memory_reading *reading);

/* A new one has NO_USE, and is zeroed from `memory` on. */
struct live_step {
    char name[16];
    enum step_role role;
    int64_t started_ms;
    struct part_use use;
    struct memory_reading memory; /* the latest */
    int64_t rss_bytes;
    /* Between the last two readings: what its faults brought in, and the most it can have held. */
    int64_t faulted_bytes, possible_bytes;
    bool is_listed;
};

struct step_reading {
    const struct target *target;
    const struct sample *job; /* raw, and as recent */
    bool counts_kills;        /* the job has had some that no step is known to have had */
    const struct helper_uses *helpers;
};

/* `dir` is its name below the job's cgroups. False if it has been removed. */
bool live_step_read(struct live_step *step, const char *dir, const struct step_reading *reading);

/* For what the job's own figures prove of it. That cannot pass the kernel's mark of the step. */
void live_step_raise(struct live_step *step, int64_t rss_bytes);
