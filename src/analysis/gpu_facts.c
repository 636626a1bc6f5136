/* What follows from a row's GPU columns. */
#include "analysis/gpu_facts.h"

#include "model/job_column.h"

int64_t job_gpus_needed(const struct job *job)
{
    if (job->gpus <= 0 || !is_known(job->gpus_used))
        return UNKNOWN;
    int64_t nodes = MAX(job->nodes_seen, 1);
    return job->gpus_used > job->gpus / nodes ? job->gpus : job->gpus_used * nodes;
}

double job_utilisation_of(const struct job *job, int64_t gpus)
{
    int64_t busy_ms = job->totals[METRIC_GPU_BUSY];
    if (!is_known(busy_ms) || gpus <= 0 || job->wall_ms <= 0)
        return NAN;
    return (double)busy_ms / (double)job->wall_ms / (double)gpus;
}

double job_cpus_to_feed_gpus(const struct job *job)
{
    if (job->gpus <= 0 || !(job->cpus > 0))
        return NAN;
    /* The cure for a GPU that waits is more workers, which need the CPUs that are idle now. */
    int64_t needed = job_gpus_needed(job);
    if (job_utilisation_of(job, is_known(needed) ? needed : job->gpus) < GPU_WAITING_SHARE)
        return job->cpus;
    /* Data is loaded in bursts, and beside the loader each GPU has a thread that drives it. */
    return fmin(job->cpus, 2 * fmax(job_cpu_efficiency(job) * job->cpus, (double)job->gpus));
}

bool job_starves_gpus(const struct job *job, int64_t gpus_used, double utilisation)
{
    return job_cpu_efficiency(job) >= 0.9 && job_utilisation_of(job, gpus_used) <= utilisation;
}

bool job_gpu_memory_is_a_floor(const struct job *job)
{
    return is_known(job->totals[METRIC_GPU_MEMORY]) && job->gpus != 1 &&
           !is_known(job->gpus_used) && !is_known(job->gpu_memory_limit_bytes);
}
