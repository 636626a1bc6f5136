/* One poll, from the kernel's counters to the job's figures and the files. */
#include "monitor/recorder.h"

#include "base/clock.h"

enum {
    /* Less CPU time than this cannot change cpu_time, and may be the monitor's own. */
    CPU_NEWS_US = 1000,
    RATE_SPAN_MS = 500,
    YOUNG_MS = 8000,
    YOUNG_AGAIN_MS = 20,
    /* A third of what /proc's budget has saved up, so that the regular polls still get theirs. */
    YOUNG_CPU_US = 15000,
};

void recorder_open(struct recorder *recorder, struct plan *plan)
{
    recorder->plan = plan;
    recorder->job = &plan->target.job;
    peak_watch_open(&recorder->peaks, plan);
    recorder->owes_figures = true;
    probe_open(&recorder->probe, &plan->target);
    tally_init(&recorder->tally, probe_counted_from_zero(&recorder->probe));
    writer_init(&recorder->writer, &plan->place, MIN(plan->interval_ms, DAY_MS));

    /* From here on only the uptime clock counts, so that setting the time changes no figure. */
    int64_t now_ms = clock_realtime_ms();
    if (!is_known(recorder->job->started_ms) || recorder->job->started_ms > now_ms)
        recorder->job->started_ms = now_ms;
    recorder->opened_ms = clock_uptime_ms();
    recorder->origin_ms = recorder->opened_ms - (now_ms - recorder->job->started_ms);
}

void recorder_close(struct recorder *recorder)
{
    stall_watch_close(&recorder->stalls);
    writer_close(&recorder->writer);
    peak_watch_close(&recorder->peaks);
    probe_close(&recorder->probe);
}

static void note_cpu_rate(struct recorder *recorder, int64_t at_ms, int64_t cpu_us)
{
    int64_t span_ms = at_ms - recorder->rate_at_ms;
    bool is_first = !recorder->has_sampled;
    if (!is_first && span_ms < MIN(RATE_SPAN_MS, recorder->plan->interval_ms))
        return;
    if (!is_first) {
        int64_t millicores = MAX(cpu_us - recorder->rate_cpu_us, 0) / span_ms;
        /* One more write when a job falls idle, or `top` would show it busy until the heartbeat. */
        recorder->owes_figures |= millicores == 0 && recorder->plan->status.cpu_millicores > 0;
        recorder->plan->status.cpu_millicores = millicores;
    }
    recorder->rate_at_ms = at_ms;
    recorder->rate_cpu_us = cpu_us;
}

/* Whether the job, as opposed to its monitor, has used CPU time since that was last news. */
static bool note_cpu_use(struct recorder *recorder, int64_t cpu_us)
{
    bool is_news = is_known(cpu_us) &&
                   (!recorder->has_sampled || cpu_us - recorder->noted_cpu_us >= CPU_NEWS_US);
    if (is_news)
        recorder->noted_cpu_us = cpu_us;
    return is_news;
}

static enum oom_check look_of(enum poll_cause cause)
{
    if (cause == POLL_LAST)
        return OOM_CHECK_LAST;
    return cause == POLL_KERNEL_EVENT ? OOM_CHECK_EVENT : OOM_CHECK_ROUTINE;
}

/* One poll, as it passes through. */
struct reading {
    enum poll_cause cause;
    struct sample before, raw;
    struct series_point point;
    int64_t cpu_us; /* without the monitor's own */
    struct peak_news peaks;
};

/* Works out what the files are owed, so that an idle job causes no writes. */
static void note_news(struct recorder *recorder, const struct reading *reading)
{
    struct series_file *series = &recorder->writer.series;
    bool is_last = reading->cause == POLL_LAST;
    int64_t rss_moved_bytes = sample_distance(&reading->before, &reading->raw, METRIC_RSS);
    const struct stall_poll stall = {reading->point.offset_ms, reading->cpu_us,
                                     &recorder->tally.totals, &reading->raw,
                                     is_last ? -1 : recorder->writer.claim.dir_fd};
    bool is_urgent = is_last || !recorder->has_sampled || reading->peaks.is_oom;
    bool moved = is_urgent || rss_moved_bytes || is_known(reading->peaks.spike_bytes) ||
                 sample_distance(&reading->before, &reading->raw, METRIC_SWAP);
    moved |= note_cpu_use(recorder, reading->cpu_us);
    moved |= stall_watch_poll(&recorder->stalls, recorder->plan, &recorder->probe, &stall);
    if (is_known(reading->cpu_us))
        note_cpu_rate(recorder, reading->point.offset_ms, recorder->noted_cpu_us);

    enum series_news news = moved ? SERIES_MOVED : SERIES_QUIET;
    series_file_add(series, &reading->point, is_urgent ? SERIES_URGENT : news);
    /* Points are written in batches, but the run-up to a kill for memory is what people look for.
     */
    recorder->owes_series |=
        series->unwritten_length && (is_urgent || reading->cause != POLL_CHEAP ||
                                     rss_moved_bytes >= MIB || series_file_is_filling(series));
    recorder->owes_figures |= moved;
}

/* Where CPU time counts from the first good sample, wall time must not begin at a failed one. */
static void start_at_first_sample(struct recorder *recorder, int64_t now_ms)
{
    if (recorder->has_sampled || metric_set_has(&recorder->tally.counted_from_zero, METRIC_CPU))
        return;
    recorder->job->started_ms += now_ms - recorder->origin_ms;
    recorder->origin_ms = now_ms;
}

int recorder_poll(struct recorder *recorder, enum poll_cause cause, int64_t now_ms,
                  int64_t *again_in_ms, struct error *error)
{
    struct job *job = recorder->job;
    struct reading reading = {cause, .before = recorder->tally.raw};
    enum probe_depth depth = cause == POLL_CHEAP ? PROBE_CHEAP : PROBE_THOROUGH;
    if (cause == POLL_LAST || !recorder->has_sampled)
        depth = PROBE_FIRST_OR_LAST;
    /* Asking also makes the kernel bring this process's share of the cgroup's counter up to date.
     */
    bool counts_own_use =
        recorder->plan->target.monitor_is_inside && job->cpu_source != SOURCE_PROC;
    int64_t own_cpu_us = counts_own_use ? clock_own_cpu_us() : 0;
    int result = probe_sample(&recorder->probe, depth, &reading.raw, error);
    if (result < 0)
        return result;

    start_at_first_sample(recorder, now_ms);
    int64_t age_ms = now_ms - recorder->opened_ms;
    reading.peaks = peak_watch_poll(&recorder->peaks, &recorder->probe.counters, &reading.before,
                                    &reading.raw, look_of(cause), age_ms);
    tally_add(&recorder->tally, &reading.raw, reading.peaks.spike_bytes, &reading.point.sample);
    tally_apply(&recorder->tally, job);
    job->wall_ms = reading.point.offset_ms = MAX(now_ms - recorder->origin_ms, 0);
    recorder->plan->status.rss_bytes = sample_get(&reading.raw, METRIC_RSS);
    int64_t cpu_us = sample_get(&reading.point.sample, METRIC_CPU);
    reading.cpu_us = is_known(cpu_us) ? cpu_us - own_cpu_us : UNKNOWN;
    note_news(recorder, &reading);
    recorder->has_sampled = true;

    *again_in_ms = reading.peaks.again_in_ms;
    /* /proc keeps neither peaks nor the counts of a reaped script, so a short job needs close
     * polls. */
    bool uses_proc = job->memory_source == SOURCE_PROC || job->cpu_source == SOURCE_PROC;
    if (uses_proc && age_ms < YOUNG_MS && age_ms / 8 < recorder->plan->interval_ms &&
        clock_own_cpu_us() < YOUNG_CPU_US)
        *again_in_ms = MAX(age_ms / 8, YOUNG_AGAIN_MS);
    return 0;
}

static int write_folder(struct recorder *recorder, enum write_depth depth, struct error *error)
{
    struct monitor_status *status = &recorder->plan->status;
    status->updated_ms = clock_realtime_ms();
    int result = writer_write(&recorder->writer, recorder->job, status, depth, error);
    recorder->owes_figures = result < 0;
    recorder->owes_series = result < 0 && depth >= WRITE_SERIES;
    return result;
}

int recorder_write_news(struct recorder *recorder, struct error *error)
{
    if (!recorder->owes_figures && !recorder->owes_series)
        return 0;
    return write_folder(recorder, recorder->owes_series ? WRITE_SERIES : WRITE_FIGURES, error);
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
static void fold_outcome(struct plan *plan, const struct command_outcome *outcome)
{
    struct job *job = &plan->target.job;
    job->exit_status = outcome->exit_status;
    if (job->cpu_source == SOURCE_PROC) {
        raise_total(job, METRIC_CPU, add_known(outcome->user_us, outcome->system_us));
        raise_total(job, METRIC_CPU_USER, outcome->user_us);
        raise_total(job, METRIC_CPU_SYSTEM, outcome->system_us);
        raise_total(job, METRIC_MAJOR_FAULTS, outcome->major_faults);
    }
    if (job->memory_source == SOURCE_PROC)
        job->max_rss_bytes = MAX(job->max_rss_bytes, outcome->spike_bytes);
    /* With `--source cgroup`, CPU time covers more than the command, and wall time must too. */
    if (is_known(outcome->wall_ms) && (job->cpu_source == SOURCE_PROC || plan->ends_with_cgroup))
        job->wall_ms = outcome->wall_ms;
}

int recorder_write_end(struct recorder *recorder, enum end_reason reason,
                       const struct command_outcome *outcome, struct error *error)
{
    struct job *job = recorder->job;
    job->end_reason = reason;
    if (outcome)
        fold_outcome(recorder->plan, outcome);
    if (outcome && reason == END_FAILED_POLLS && job->scope == SCOPE_JOB)
        job->scope = SCOPE_PARTIAL;
    if (!(job->totals[METRIC_OOM_KILLS] > 0))
        job->oom_limit = OOM_LIMIT_UNKNOWN;
    job->state = job_state_from_evidence(job);
    series_file_end_span(&recorder->writer.series);
    return write_folder(recorder, WRITE_FLUSHED, error);
}
