/* Seeded runs for the tests of advice and comparisons. */
#pragma once

#include "unit.h"

#include "analysis/runs.h"

static inline double uniform(uint64_t *seed)
{
    return ((double)(next_random(seed) >> 11) + 0.5) / 0x1p53;
}

static inline double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

/* A factor around 1, log-normal with this deviation. */
static inline double noise(uint64_t *seed, double deviation)
{
    return exp(deviation * normal(seed));
}

/* A Slurm job that succeeded, with one CPU busy. The next call overwrites it. */
static inline struct job *finished_job(double memory_bytes, double wall_ms)
{
    static struct job job;
    job_clear(&job);
    TEXT_COPY(job.scheduler, "slurm");
    job.state = STATE_SUCCEEDED;
    job.scope = SCOPE_JOB;
    job.memory_source = job.cpu_source = SOURCE_CGROUP_V2;
    job.max_rss_bytes = (int64_t)memory_bytes;
    job.wall_ms = job.totals[METRIC_CPU] = (int64_t)wall_ms;
    job.cpus = 1;
    return &job;
}
