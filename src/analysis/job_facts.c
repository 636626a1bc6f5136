/* What follows from a job's row without being a column of it. */
#include "analysis/job_facts.h"

#include <signal.h>
#include <string.h>

#include "sched/scheduler.h"

bool job_is_in_batch_system(const struct job *job)
{
    /* An engine's history may name the queue, and not whose it is. */
    return job->partition[0] || scheduler_is_batch(scheduler_named(job->scheduler));
}

bool job_was_measured_as_tree(const struct job *job)
{
    return job->memory_source == SOURCE_PROC && job->scope == SCOPE_JOB &&
           strncmp(job->cgroup, "job:", strlen("job:")) == 0 && job_is_in_batch_system(job);
}

bool job_asked_for_cpus(const struct job *job)
{
    /* An engine's history has no CPUs but those that the task asked for. */
    return job->cpus > 0 && (job->cpu_quota >= job->cpus || job_is_in_batch_system(job) ||
                             sources[job->cpu_source].kind == SOURCE_KIND_ENGINE);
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

bool job_stalled_to_end(const struct job *job)
{
    int64_t stall_end_ms = add_known(job->last_stall_offset_ms, job->last_stall_ms);
    if (job->last_stall_offset_ms < 0 || job->last_stall_ms < 0 || job->wall_ms < 0)
        return false;
    /* The two are not always written at one moment, and a job's death takes a little CPU. */
    int64_t slack_ms = MIN(MAX(job->last_stall_ms / 8, 3 * SECOND_MS / 2), HEARTBEAT_MS * 2);
    return stall_end_ms >= job->wall_ms - slack_ms;
}

/* What crashes or runs out of memory late in a silence was still getting somewhere. */
static bool died_at_work(const struct job *job)
{
    return job->exit_status == 128 + SIGSEGV || job->exit_status == 128 + SIGBUS ||
           job->exit_status == 128 + SIGFPE || job->exit_status == 128 + SIGILL ||
           (is_known(job->first_oom_offset_ms) &&
            job->first_oom_offset_ms > job->wall_ms - job->silent_ms / 2);
}

bool job_ended_in_silence(const struct job *job)
{
    /* A stall that lasts says the same with more certainty. */
    return !job_seems_to_have_finished(job) && !job_stalled_to_end(job) && job->output_ms > 0 &&
           job->output_gap_ms > 0 && job->silent_ms / 4 >= job->output_gap_ms &&
           job->silent_cpus >= 0.5 && !died_at_work(job);
}

bool job_was_crowded(const struct job *job, double share)
{
    return job->crowded_ms >= 3 * SECOND_MS && job->wall_ms > 0 &&
           (double)job->crowded_ms >= share * (double)job->wall_ms;
}

double job_cpus_by_busiest_node(const struct job *job)
{
    if (job->nodes_seen < 2 || job->busiest_node_cpu_ms < 0 || job->wall_ms <= 0)
        return NAN;
    double cpus = (double)job->busiest_node_cpu_ms / (double)job->wall_ms * (double)job->nodes_seen;
    return fmin(cpus, job->cpus);
}
