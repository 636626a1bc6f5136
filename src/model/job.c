/* The names of a job's states, and the figures that follow from its fields. */
#include "model/job.h"

#include "model/job_column.h"

const char *const job_state_names[] = {NULL,      "running",   "succeeded", "failed", "oom",
                                       "timeout", "cancelled", "ended",     "lost",   NULL};
const char *const job_scope_names[] = {NULL, "job", "shared", "partial", NULL};
const char *const figure_source_names[] = {NULL,    "cgroup-v1", "cgroup-v2", "proc",
                                           "files", "sacct",     "cylc",      NULL};
const char *const end_reason_names[] = {
    NULL, "process-exit", "stop", "signal", "cgroup-removed", "failed-polls", "silence", NULL};
const char *const oom_limit_names[] = {NULL, "job", "inner", "above", NULL};
const char *const stall_cause_names[] = {NULL, "quiet", "progress-file", NULL};

unsigned job_enum_value(const char *const names[], struct span name)
{
    for (unsigned value = 1; names[value]; value++) {
        if (span_equals(name, names[value]))
            return value;
    }
    return 0;
}

void job_clear(struct job *job)
{
    /* Copying the numbers from a blank job is quicker than visiting each column. */
    static struct job blank;
    static bool blank_is_ready;
    if (!blank_is_ready) {
        for (size_t column = 0; column < JOB_COLUMN_COUNT; column++)
            job_unset(&blank, column);
        blank_is_ready = true;
    }
    __builtin_memcpy(job, &blank, offsetof(struct job, source_id));
    job->source_id[0] = job->raw_job_id[0] = job->workflow_task[0] = job->cgroup[0] = '\0';
    job->job_id[0] = job->step[0] = job->name[0] = job->scheduler[0] = job->cluster[0] = '\0';
    job->workflow[0] = job->cycle[0] = job->user[0] = job->host[0] = '\0';
    job->tags.length = 0;
}

double job_cpu_efficiency(const struct job *job)
{
    if (!is_known(job->totals[METRIC_CPU]) || job->wall_ms <= 0 || !(job->cpus > 0))
        return NAN;
    return (double)job->totals[METRIC_CPU] / ((double)job->wall_ms * job->cpus);
}

double job_memory_efficiency(const struct job *job)
{
    if (!is_known(job->max_rss_bytes) || job->memory_limit_bytes <= 0)
        return NAN;
    return (double)job->max_rss_bytes / (double)job->memory_limit_bytes;
}

enum job_state job_state_from_evidence(const struct job *job)
{
    if (job->end_reason == END_UNKNOWN)
        return STATE_RUNNING;
    if (job->exit_status == 0)
        return STATE_SUCCEEDED;
    if (job->totals[METRIC_OOM_KILLS] > 0)
        return STATE_OOM;
    /* A job that reached `stop` without a status, or exited by itself, was not cut off. */
    bool may_be_cut_off =
        is_known(job->exit_status) ? job->exit_status > 128 : job->end_reason != END_STOP;
    if (may_be_cut_off && job->time_limit_ms > 0 && job->wall_ms >= job->time_limit_ms)
        return STATE_TIMEOUT;
    if (is_known(job->exit_status))
        return STATE_FAILED;
    bool is_lost = job->end_reason == END_FAILED_POLLS || job->end_reason == END_SILENCE;
    return is_lost ? STATE_LOST : STATE_ENDED;
}

bool source_is_monitor(enum figure_source source)
{
    return source == SOURCE_CGROUP_V1 || source == SOURCE_CGROUP_V2 || source == SOURCE_PROC;
}
