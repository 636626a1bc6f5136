/* What follows from a job's row without being a column of it. */
#include "analysis/job_facts.h"

#include "sched/scheduler.h"

bool job_is_in_batch_system(const struct job *job)
{
    return scheduler_is_batch(scheduler_named(job->scheduler));
}

bool job_asked_for_cpus(const struct job *job)
{
    return job->cpus > 0 && (job->cpu_quota >= job->cpus || job_is_in_batch_system(job));
}

int64_t job_kill_limit_bytes(const struct job *job)
{
    return MAX(job->kill_limit_bytes, job->memory_limit_bytes);
}

bool job_ran_out_of_time(const struct job *job)
{
    if (job->state == STATE_TIMEOUT)
        return true;
    if (job->time_limit_ms <= 0 || job->state == STATE_RUNNING || job->state == STATE_SUCCEEDED ||
        job->state == STATE_OOM)
        return false;
    /* It was no timeout if the job exited by itself, or the scheduler says it was cancelled. */
    if (job->state == STATE_FAILED && job->exit_status <= 128)
        return false;
    if (job->state == STATE_CANCELLED && job->end_reason == END_UNKNOWN)
        return false;
    /* The scheduler's clock starts a little before the job's first process. */
    return job->wall_ms >= job->time_limit_ms - MIN(job->time_limit_ms / 50, MINUTE_MS);
}
