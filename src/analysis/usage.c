/* What one job used of what it was granted. */
#include "analysis/usage.h"

#include "analysis/job_facts.h"

struct column_set usage_columns(void)
{
    return COLUMN_SET(COLUMN_step, COLUMN_scheduler, COLUMN_state, COLUMN_wall_ms, COLUMN_cpus,
                      COLUMN_cpu_quota, COLUMN_cpu_time_ms, COLUMN_max_rss_bytes,
                      COLUMN_memory_limit_bytes, COLUMN_nodes, COLUMN_nodes_seen, COLUMN_scope,
                      COLUMN_gpus, COLUMN_gpu_busy_ms, COLUMN_partition, COLUMN_cpu_source);
}

static bool counts(const struct job *job)
{
    return job->scope != SCOPE_SHARED && job->scope != SCOPE_PARTIAL && job->wall_ms > 0;
}

static struct usage usage_of(const struct job *job, double used, double granted, bool was_asked)
{
    /* What a step leaves idle, another step of its job may be using. */
    if (!was_asked || job->step[0])
        return (struct usage){used, granted};
    return (struct usage){used, granted, granted, granted > used ? granted - used : 0};
}

/* A job that was seen in part still held at least what its row says it was granted. */
static bool has_own_grant(const struct job *job)
{
    return job->scope == SCOPE_PARTIAL ? job_is_in_batch_system(job) : job->scope != SCOPE_SHARED;
}

struct usage usage_of_cpu(const struct job *job)
{
    if (!(job->cpus > 0) || job->wall_ms <= 0)
        return (struct usage){0};
    double hours = job->cpus * (double)job->wall_ms / HOUR_MS;
    if (counts(job) && is_known(job->totals[METRIC_CPU]))
        return usage_of(job, (double)job->totals[METRIC_CPU] / HOUR_MS, hours,
                        job_asked_for_cpus(job));
    bool was_held = has_own_grant(job) && job_asked_for_cpus(job) && !job->step[0];
    return (struct usage){.reserved = was_held ? hours : 0};
}

struct usage usage_of_memory(const struct job *job)
{
    if (!has_own_grant(job) || job->wall_ms <= 0 || job->memory_limit_bytes <= 0)
        return (struct usage){0};
    int64_t nodes = job->nodes_seen > 0 ? job->nodes_seen : MAX(job->nodes, 1);
    double gib_hours_per_byte = (double)nodes * (double)job->wall_ms / (double)(HOUR_MS * GIB);
    double hours = (double)job->memory_limit_bytes * gib_hours_per_byte;
    /* A running job's peak may be yet to come. */
    if (!counts(job) || !is_known(job->max_rss_bytes) || job->state == STATE_RUNNING)
        return (struct usage){.reserved = job->step[0] ? 0 : hours};
    /* Polls miss the last moment of a job that was killed for memory: it had none to spare. */
    int64_t used_bytes = job->state == STATE_OOM ? MAX(job->max_rss_bytes, job->memory_limit_bytes)
                                                 : job->max_rss_bytes;
    return usage_of(job, (double)used_bytes * gib_hours_per_byte, hours, true);
}

/* A job held its GPUs whether or not their use is known. Its busy time is whole, or unknown. */
struct usage usage_of_gpus(const struct job *job)
{
    if (job->gpus <= 0 || job->wall_ms <= 0)
        return (struct usage){0};
    double hours = (double)job->gpus * (double)job->wall_ms / HOUR_MS;
    if (job->scope == SCOPE_SHARED || !is_known(job->totals[METRIC_GPU_BUSY]))
        return (struct usage){.reserved = job->step[0] ? 0 : hours};
    return usage_of(job, (double)job->totals[METRIC_GPU_BUSY] / HOUR_MS, hours, true);
}
