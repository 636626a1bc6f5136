/* One poll, from the kernel's counters to the job's figures and the files. */
#include "monitor/recorder.h"

#include "base/clock.h"

enum {
    /* Less CPU time than this cannot change cpu_time, and may be the monitor's own. */
    CPU_NEWS_US = 1000,
    RATE_SPAN_MS = 500,
    MOVING_AGAIN_MS = 100,
    OOM_AGAIN_MS = 10,
    YOUNG_MS = 1000,
    YOUNG_AGAIN_MS = 20,
};

/* Memory or cache that moves this much between two polls is watched closely. */
#define MOVING_BYTES (16 * MIB)

void recorder_open(struct recorder *recorder, struct plan *plan)
{
    int64_t page_bytes = sysconf(_SC_PAGESIZE);
    recorder->plan = plan;
    recorder->job = &plan->target.job;
    recorder->oom =
        (struct oom_watch){.events_fd = -1, .above_fd = -1, .own_fd = -1, .inner_fd = -1};
    recorder->owes_figures = true;
    probe_open(&recorder->probe, &plan->target);
    /* A huge page is what one page of 8-byte table entries maps. */
    tally_init(&recorder->tally, probe_counted_from_zero(&recorder->probe),
               (struct page_sizes){page_bytes, page_bytes / 8 * page_bytes});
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
    oom_watch_close(&recorder->oom);
    probe_close(&recorder->probe);
}

/* Returns the job's limit if that has just killed, else UNKNOWN. */
static int64_t note_ooms(struct recorder *recorder, enum poll_cause cause, int64_t now_ms,
                         struct sample *raw, int64_t *again_in_ms)
{
    struct oom_watch *oom = &recorder->oom;
    struct job *job = recorder->job;
    enum oom_look look = cause == POLL_KERNEL_EVENT ? OOM_LOOK_CLOSELY : OOM_LOOK_ROUTINE;
    if (!recorder->has_sampled) {
        oom_watch_open(oom, &recorder->probe.counters, raw,
                       recorder->plan->target.cgroups_are_fresh);
        if (is_known(oom->kills))
            recorder->plan->status.oom_kills_before = oom->counter - oom->kills;
    } else if (oom_watch_update(oom, raw, cause == POLL_LAST ? OOM_LOOK_LAST : look, now_ms)) {
        *again_in_ms = OOM_AGAIN_MS;
    }
    sample_set(raw, METRIC_OOM_KILLS, oom->kills);

    /* The record names a limit as soon as it runs out, in case the monitor is the one killed. */
    enum oom_limit limit = oom->signal == OOM_LIMIT_JOB ? OOM_LIMIT_JOB : oom->limit;
    bool is_news = oom->kills > MAX(job->totals[METRIC_OOM_KILLS], 0) || limit != job->oom_limit;
    /* A limit that only this job fills is its own, whichever cgroup it is set on. */
    int64_t limit_bytes = job->memory_limit_bytes;
    int64_t highest_bytes = MAX(recorder->tally.max_rss_bytes,
                                spike_between(&recorder->tally.raw, raw, recorder->tally.pages));
    if (is_news && oom->kills > 0 && limit_bytes > 0 && highest_bytes >= limit_bytes / 100 * 95)
        limit = oom->limit = OOM_LIMIT_JOB;
    job->oom_limit = limit;
    recorder->owes_figures |= is_news;
    recorder->owes_series |= is_news;
    return is_news && limit == OOM_LIMIT_JOB ? limit_bytes : UNKNOWN;
}

static int64_t distance(const struct sample *a, const struct sample *b, enum metric metric)
{
    return sample_has(a, metric) && sample_has(b, metric)
               ? llabs(a->values[metric] - b->values[metric])
               : 0;
}

static void note_cpu_rate(struct recorder *recorder, int64_t at_ms, int64_t cpu_us)
{
    int64_t span_ms = at_ms - recorder->rate_at_ms;
    bool is_first = !recorder->has_sampled;
    if (!is_known(cpu_us) ||
        (!is_first && span_ms < MIN(RATE_SPAN_MS, recorder->plan->interval_ms)))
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

/* Whether the job, as opposed to its monitor, has done anything since the last poll. */
static bool note_movement(struct recorder *recorder, const struct sample *before,
                          const struct sample *raw, int64_t cpu_us)
{
    bool cpu_moved = is_known(cpu_us) && cpu_us - recorder->noted_cpu_us >= CPU_NEWS_US;
    if (cpu_moved)
        recorder->noted_cpu_us = cpu_us;
    return cpu_moved || !recorder->has_sampled || distance(before, raw, METRIC_RSS) ||
           distance(before, raw, METRIC_SWAP) || distance(before, raw, METRIC_KERNEL_PEAK) >= MIB;
}

int recorder_poll(struct recorder *recorder, enum poll_cause cause, int64_t now_ms,
                  int64_t *again_in_ms, struct error *error)
{
    struct job *job = recorder->job;
    struct sample raw;
    enum probe_depth depth = cause == POLL_CHEAP ? PROBE_CHEAP : PROBE_THOROUGH;
    if (cause == POLL_LAST || !recorder->has_sampled)
        depth = PROBE_FIRST_OR_LAST;
    /* Asking also makes the kernel bring this process's share of the cgroup's counter up to date.
     */
    bool counts_own_use =
        recorder->plan->target.monitor_is_inside && job->cpu_source != SOURCE_PROC;
    int64_t own_cpu_us = counts_own_use ? clock_own_cpu_us() : 0;
    int result = probe_sample(&recorder->probe, depth, &raw, error);
    if (result < 0)
        return result;

    *again_in_ms = UNKNOWN;
    struct sample before = recorder->tally.raw;
    struct series_point point = {.offset_ms = MAX(now_ms - recorder->origin_ms, 0)};
    int64_t max_rss_bytes = job->max_rss_bytes;
    tally_add(&recorder->tally, &raw, note_ooms(recorder, cause, now_ms, &raw, again_in_ms),
              &point.sample);
    tally_apply(&recorder->tally, job);
    job->wall_ms = point.offset_ms;
    recorder->plan->status.rss_bytes = sample_get(&raw, METRIC_RSS);

    int64_t cpu_us = sample_get(&point.sample, METRIC_CPU);
    cpu_us = is_known(cpu_us) ? cpu_us - own_cpu_us : UNKNOWN;
    if (!recorder->has_sampled)
        recorder->noted_cpu_us = is_known(cpu_us) ? cpu_us : 0;
    note_cpu_rate(recorder, point.offset_ms, cpu_us);
    bool moved =
        note_movement(recorder, &before, &raw, cpu_us) || job->max_rss_bytes != max_rss_bytes;
    struct stall_poll stall = {point.offset_ms, cpu_us, &recorder->tally.totals, &raw,
                               cause == POLL_LAST ? -1 : recorder->writer.claim.dir_fd};
    moved |= stall_watch_poll(&recorder->stalls, recorder->plan, &recorder->probe, &stall);

    bool is_urgent = recorder->owes_series && cause == POLL_KERNEL_EVENT;
    enum series_news news = moved ? SERIES_MOVED : SERIES_QUIET;
    series_file_add(&recorder->writer.series, &point,
                    is_urgent || depth == PROBE_FIRST_OR_LAST ? SERIES_URGENT : news);
    bool is_moving = distance(&before, &raw, METRIC_CHARGED) >= MOVING_BYTES ||
                     distance(&before, &raw, METRIC_KERNEL_PEAK) >= MOVING_BYTES;
    if (is_moving && !is_known(*again_in_ms))
        *again_in_ms = MOVING_AGAIN_MS;
    /* /proc has no high-water mark, so a short job is seen by early polls or not at all. */
    int64_t age_ms = now_ms - recorder->opened_ms;
    if (job->memory_source == SOURCE_PROC && age_ms < MIN(recorder->plan->interval_ms, YOUNG_MS))
        *again_in_ms = MAX(age_ms / 2, YOUNG_AGAIN_MS);
    /* Points are written in batches, but the run-up to a kill for memory is what people look for.
     */
    recorder->owes_series |= recorder->writer.series.unwritten_length &&
                             (depth != PROBE_CHEAP || distance(&before, &raw, METRIC_RSS) >= MIB ||
                              series_file_is_filling(&recorder->writer.series));
    recorder->owes_figures |= moved;
    recorder->has_sampled = true;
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
static void fold_outcome(struct job *job, const struct command_outcome *outcome)
{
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
    if (is_known(outcome->wall_ms) && job->cpu_source == SOURCE_PROC)
        job->wall_ms = outcome->wall_ms;
}

int recorder_write_end(struct recorder *recorder, enum end_reason reason,
                       const struct command_outcome *outcome, struct error *error)
{
    struct job *job = recorder->job;
    job->end_reason = reason;
    if (outcome)
        fold_outcome(job, outcome);
    if (outcome && reason == END_FAILED_POLLS && job->scope == SCOPE_JOB)
        job->scope = SCOPE_PARTIAL;
    if (!(job->totals[METRIC_OOM_KILLS] > 0))
        job->oom_limit = OOM_LIMIT_UNKNOWN;
    job->state = job_state_from_evidence(job);
    series_file_end_span(&recorder->writer.series);
    return write_folder(recorder, WRITE_FLUSHED, error);
}
