/* Writes what the polls have recorded: changes, heartbeats and the end. */
#include "base/clock.h"
#include "monitor/recorder.h"

static void settle_state(struct job *job)
{
    if (!(job->totals[METRIC_OOM_KILLS] > 0))
        job->oom_limit = OOM_LIMIT_UNKNOWN;
    job->state = job_state_from_evidence(job);
}

static int write_folder(struct recorder *recorder, enum write_depth depth, struct error *error)
{
    struct monitor_status *status = &recorder->plan->status;
    status->updated_ms = clock_realtime_ms();
    /* An update leaves the record's texts alone. */
    if (recorder->gpus && recorder->job->gpu_model[0] && !recorder->gpus->has_written_model) {
        writer_start_over(&recorder->writer, "", recorder->job, status);
        recorder->gpus->has_written_model = true;
    }
    int result = writer_write(&recorder->writer, recorder->job, status, depth, error);
    recorder->figures_are_dirty = result < 0;
    recorder->series_is_dirty = result < 0 && depth >= WRITE_SERIES;
    recorder->parts_are_dirty = result < 0 && depth >= WRITE_PARTS;
    return result;
}

void recorder_write_end_early(struct recorder *recorder)
{
    enum end_reason reason = recorder->job->end_reason;
    struct error unused;
    if (!recorder->plan->is_batch_job || recorder->plan->is_run || reason == END_STOP ||
        reason == END_UNKNOWN || recorder->writer.claim.dir_fd < 0)
        return;
    settle_state(recorder->job);
    write_folder(recorder, WRITE_FIGURES, &unused);
    recorder->has_written_end = true;
}

int recorder_write_changes(struct recorder *recorder, struct error *error)
{
    if (recorder->parts_are_dirty)
        return write_folder(recorder, WRITE_PARTS, error);
    if (!recorder->figures_are_dirty && !recorder->series_is_dirty)
        return 0;
    return write_folder(recorder, recorder->series_is_dirty ? WRITE_SERIES : WRITE_FIGURES, error);
}

void recorder_expect_kill(struct recorder *recorder)
{
    if (!recorder->peaks.group_kill.is_enabled || recorder->job->oom_limit != OOM_LIMIT_UNKNOWN ||
        recorder->writer.claim.record_fd < 0)
        return;
    recorder->job->oom_limit = OOM_LIMIT_JOB;
    record_update(recorder->writer.claim.record_fd, recorder->job, &recorder->plan->status);
    recorder->job->oom_limit = OOM_LIMIT_UNKNOWN;
    recorder->figures_are_dirty = true;
}

int recorder_write_heartbeat(struct recorder *recorder, struct error *error)
{
    return write_folder(recorder, WRITE_HEARTBEAT, error);
}

static void raise_total(struct job *job, enum metric metric, int64_t value)
{
    job->totals[metric] = MAX(job->totals[metric], metric_column_value(metric, value));
}

/* wait4() is exact where /proc counts in ticks, and sees what ended between two polls. */
static void fold_outcome(const struct recorder *recorder, const struct command_outcome *outcome)
{
    const struct plan *plan = recorder->plan;
    struct job *job = recorder->job;
    job->exit_status = outcome->exit_status;
    if (job->cpu_source == SOURCE_PROC) {
        raise_total(job, METRIC_CPU, add_known(outcome->user_us, outcome->system_us));
        raise_total(job, METRIC_CPU_USER, outcome->user_us);
        raise_total(job, METRIC_CPU_SYSTEM, outcome->system_us);
        raise_total(job, METRIC_MAJOR_FAULTS, outcome->major_faults);
    }
    /* A process's mark includes what it has freed lazily, and polls may not have seen all that. */
    int64_t lazy_bytes = sample_get(&recorder->accumulator.totals, METRIC_LAZY_FREE);
    if (job->memory_source == SOURCE_PROC && lazy_bytes < MIB)
        job->max_rss_bytes = MAX(job->max_rss_bytes, outcome->spike_bytes);
    else if (job->memory_source == SOURCE_PROC)
        job->possible_rss_bytes = MAX(job->possible_rss_bytes, outcome->spike_bytes - lazy_bytes);
    /* With `--source cgroup`, CPU time covers more than the command, and wall time must too. */
    if (is_known(outcome->wall_ms) && (job->cpu_source == SOURCE_PROC || plan->ends_with_cgroup))
        job->wall_ms = outcome->wall_ms;
}

static void add_last_gpu_round(struct recorder *recorder)
{
    struct series_file *series = &recorder->writer.series;
    struct series_point point = {series->coder.previous.offset_ms};
    sample_set(&point.sample, METRIC_RSS, series_file_last_rss_bytes(series));
    gpu_ledger_sample(&recorder->gpus->ledger, recorder->origin_ms + point.offset_ms,
                      &point.sample);
    series_file_add(series, &point, SERIES_URGENT);
    gpu_watch_apply(recorder->gpus, recorder->origin_ms);
    recorder->writer.parts.is_stale = true;
}

int recorder_write_end(struct recorder *recorder, const struct command_outcome *outcome,
                       struct error *error)
{
    struct job *job = recorder->job;
    if (outcome) {
        fold_outcome(recorder, outcome);
        command_watch_end(&recorder->command, &recorder->plan->target, outcome);
    }
    if (outcome && job->end_reason == END_FAILED_POLLS && job->scope == SCOPE_JOB)
        job->scope = SCOPE_PARTIAL;
    settle_state(job);
    series_file_finish_point(&recorder->writer.series);
    /* The end is written before any wait, since a scheduler may be about to kill the monitor. */
    int result = write_folder(recorder, WRITE_FLUSHED, error);
    if (recorder->gpus && gpu_watch_await_last_round(recorder->gpus)) {
        recorder->has_written_end = true;
        add_last_gpu_round(recorder);
        result = write_folder(recorder, WRITE_FLUSHED, error);
    }
    if (recorder->has_written_end)
        writer_note_amendment(&recorder->writer);
    return result;
}
