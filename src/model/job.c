/* The names of a job's states, and the figures that follow from its fields. */
#include "model/job.h"

#include <string.h>

const char *const job_state_names[] = {NULL,      "running",   "succeeded", "failed", "oom",
                                       "timeout", "cancelled", "ended",     "lost",   NULL};
const char *const job_scope_names[] = {NULL, "job", "shared", "partial", NULL};
const char *const end_reason_names[] = {
    NULL,      "process-exit", "stop",      "signal",     "cgroup-removed", "failed-polls",
    "silence", "time-limit",   "cancelled", "run-killed", "in-the-way",     NULL};
const char *const oom_limit_names[] = {NULL, "job", "inner", "above", NULL};
const char *const stall_cause_names[] = {NULL, "quiet", "progress-file", "gpu-spinning", NULL};
const char *const watched_process_names[] = {NULL, "task", "each-step", NULL};

void job_clear(struct job *job)
{
    job->row_id = 0;
#define TEXT(name, ...) job->name[0] = '\0';
#define CHOICE(name, ...) job->name = 0;
#define INTEGER(name, ...) job->name = UNKNOWN;
#define INSTANT(name, ...) job->name##_ms = UNKNOWN;
#define REAL(name, ...) job->name = NAN;
#define METRIC(id, ...) job->totals[METRIC_##id] = UNKNOWN;
#include "model/each_column.h"
    job->tags.length = 0;
}

/* Each scheduler writes the array's number first: 120_3, 120[3].server, 120.3. */
void job_fill_array_id(struct job *job)
{
    if (job->array_id[0] || !is_known(job->array_index))
        return;
    size_t digits = strspn(job->job_id, "0123456789");
    if (job->job_id[digits] && strchr("_[.", job->job_id[digits]))
        span_copy(job->array_id, sizeof job->array_id, (struct span){job->job_id, digits});
}

enum job_state job_state_from_evidence(const struct job *job)
{
    if (job->end_reason == END_UNKNOWN)
        return STATE_RUNNING;
    if (job->end_reason == END_TIME_LIMIT)
        return STATE_TIMEOUT;
    if (job->exit_status == 0 && job->end_reason != END_CANCELLED)
        return STATE_SUCCEEDED;
    if (job->totals[METRIC_OOM_KILLS] > 0)
        return STATE_OOM;
    if (job->end_reason == END_CANCELLED)
        return STATE_CANCELLED;
    /* A job that reached `stop` without a status, or exited by itself, was not cut off. */
    bool may_be_cut_off =
        is_known(job->exit_status) ? job->exit_status > 128 : job->end_reason != END_STOP;
    /* Schedulers count in whole seconds, so a kill can come up to one early. */
    if (may_be_cut_off && job->time_limit_ms > 0 &&
        job->wall_ms >= job->time_limit_ms - MIN(job->time_limit_ms / 10, SECOND_MS))
        return STATE_TIMEOUT;
    if (is_known(job->exit_status))
        return STATE_FAILED;
    if (job->end_reason == END_RUN_KILLED)
        return STATE_CANCELLED;
    bool is_lost = job->end_reason == END_FAILED_POLLS || job->end_reason == END_SILENCE;
    return is_lost ? STATE_LOST : STATE_ENDED;
}

int64_t job_coverage_slack_ms(int64_t wall_ms)
{
    return MAX(wall_ms / 20, 5 * SECOND_MS);
}

bool job_was_monitored_throughout(const struct job *job)
{
    return job->monitored_ms >= 0 && job->wall_ms >= 0 &&
           job->wall_ms - job->monitored_ms <= job_coverage_slack_ms(job->wall_ms);
}

bool job_misses_nodes(const struct job *job)
{
    return is_known(job->nodes_seen) && job->nodes_seen < job->nodes;
}

static bool is_far_below(int64_t low_bytes, int64_t high_bytes)
{
    return low_bytes >= 0 && high_bytes > low_bytes &&
           high_bytes - low_bytes >= MAX(high_bytes / 10, 8 * MIB);
}

int64_t job_polled_peak_if_far_below(const struct job *job)
{
    return is_far_below(job->totals[METRIC_RSS], job->max_rss_bytes) ? job->totals[METRIC_RSS]
                                                                     : UNKNOWN;
}

int64_t job_possible_peak_if_far_above(const struct job *job)
{
    return is_far_below(job->max_rss_bytes, job->possible_rss_bytes) ? job->possible_rss_bytes
                                                                     : UNKNOWN;
}

bool job_seems_to_have_finished(const struct job *job)
{
    return job->state == STATE_SUCCEEDED ||
           (job->state == STATE_ENDED && job->end_reason != END_SIGNAL);
}

bool job_has_failed(const struct job *job)
{
    return job->state == STATE_FAILED || job->state == STATE_OOM || job->state == STATE_TIMEOUT;
}
