/* One poll, from the kernel's counters to the job's figures. */
#include "monitor/recorder.h"

#include <string.h>

#include "base/clock.h"

enum {
    /* Less CPU time than this cannot change cpu_time, and may be the monitor's own. */
    CPU_CHANGE_US = 1000,
    RATE_PERIOD_MS = 500,
    YOUNG_MS = 8000,
    YOUNG_AGAIN_MS = 20,
    /* A third of the burst in proc/budget.h, which leaves the rest for the regular polls. */
    YOUNG_CPU_US = 15000,
};

static void begin_measuring(struct recorder *recorder)
{
    struct plan *plan = recorder->plan;
    peak_watch_open(&recorder->peaks, plan);
    part_watch_open(&recorder->parts, plan);
    recorder->parts.gpus = recorder->gpus;
    recorder->figures_are_dirty = true;
    probe_open(&recorder->probe, &plan->target);
    accumulator_init(&recorder->accumulator, probe_counted_from_zero(&recorder->probe));

    /* From here on only the uptime clock counts, so that setting the time changes no figure. */
    int64_t now_ms = clock_realtime_ms();
    if (!is_known(recorder->job->started_ms) || recorder->job->started_ms > now_ms)
        recorder->job->started_ms = now_ms;
    recorder->opened_ms = clock_uptime_ms();
    recorder->origin_ms = recorder->opened_ms - (now_ms - recorder->job->started_ms);
}

static void end_measuring(struct recorder *recorder)
{
    stall_watch_close(&recorder->stalls);
    peak_watch_close(&recorder->peaks);
    part_watch_close(&recorder->parts);
    probe_close(&recorder->probe);
}

void recorder_open(struct recorder *recorder, struct plan *plan)
{
    recorder->plan = plan;
    recorder->job = &plan->target.job;
    writer_init(&recorder->writer, &plan->place, MIN(plan->interval_ms, DAY_MS));
    recorder->writer.parts.put_parts = part_watch_put;
    recorder->writer.parts.context = &recorder->parts;
    recorder->energy = plan->meters.count ? calloc(1, sizeof *recorder->energy) : NULL;
    begin_measuring(recorder);
}

static void write_log(void *writer, const char *message)
{
    writer_log(writer, message);
}

void recorder_start_gpus(struct recorder *recorder)
{
    struct gpu_watch *gpus =
        gpu_watch_open(recorder->plan, (struct warner){write_log, &recorder->writer});
    if (!gpus)
        return;
    recorder->parts.gpus = recorder->gpus = gpus;
    recorder->probe.helpers = gpus->uses.count ? &gpus->uses : NULL;
    recorder->writer.parts.has_gpus = true;
}

void recorder_close(struct recorder *recorder)
{
    end_measuring(recorder);
    writer_close(&recorder->writer);
    gpu_watch_close(recorder->gpus);
    free(recorder->energy);
}

int recorder_switch_to(struct recorder *recorder, const struct outer_job *outer)
{
    struct plan *plan = recorder->plan;
    int64_t attempt = recorder->job->attempt; /* the folder may have raised it */
    end_measuring(recorder);
    target_close(&plan->target);
    plan->target = outer->target;
    recorder->job->attempt = attempt;
    recorder->has_sampled = false;
    if (recorder->gpus)
        recorder->gpus->has_written_model = false;
    memset(&recorder->stalls, 0, sizeof recorder->stalls);
    memset(&recorder->work, 0, sizeof recorder->work);
    close_fd(&recorder->writer.series.fd);
    series_file_init(&recorder->writer.series, MIN(plan->interval_ms, DAY_MS));
    begin_measuring(recorder);
    return writer_start_over(&recorder->writer, outer->spool_path, recorder->job, &plan->status);
}

static void update_cpu_rate(struct recorder *recorder, int64_t at_ms, int64_t cpu_us)
{
    int64_t period_ms = at_ms - recorder->rate_at_ms;
    bool is_first = !recorder->has_sampled;
    if (!is_first && period_ms < MIN(RATE_PERIOD_MS, recorder->plan->interval_ms))
        return;
    if (!is_first) {
        int64_t millicores = MAX(cpu_us - recorder->rate_cpu_us, 0) / period_ms;
        /* One more write when a job falls idle, or `top` would show it busy until the heartbeat. */
        recorder->figures_are_dirty |= millicores == 0 && recorder->plan->status.cpu_millicores > 0;
        recorder->plan->status.cpu_millicores = millicores;
    }
    recorder->rate_at_ms = at_ms;
    recorder->rate_cpu_us = cpu_us;
}

/* Whether the job has used CPU time since this was last true. The monitor's does not count. */
static bool cpu_time_changed(struct recorder *recorder, int64_t cpu_us)
{
    bool has_changed = is_known(cpu_us) && (!recorder->has_sampled ||
                                            cpu_us - recorder->changed_cpu_us >= CPU_CHANGE_US);
    if (has_changed)
        recorder->changed_cpu_us = cpu_us;
    return has_changed;
}

static enum oom_check oom_check_of(const struct recorder *recorder, enum poll_cause cause)
{
    /* On v1 only the events tell of a kill below the job, which belongs to the phase that ends. */
    if (cause == POLL_MARK && recorder->job->memory_source == SOURCE_CGROUP_V1)
        return OOM_CHECK_EVENT;
    if (cause == POLL_LAST)
        return OOM_CHECK_LAST;
    return cause == POLL_KERNEL_EVENT ? OOM_CHECK_EVENT : OOM_CHECK_ROUTINE;
}

static struct gpu_signs gpu_signs_of(const struct recorder *recorder)
{
    const struct gpu_watch *gpus = recorder->gpus;
    return gpus ? gpu_ledger_signs(&gpus->ledger, gpus->moment) : (struct gpu_signs){0};
}

/* The data of one poll. */
struct reading {
    enum poll_cause cause;
    struct sample before, raw;
    struct series_point point;
    int64_t cpu_us; /* without the monitor's own */
    struct peak_result peaks;
    bool ends_gap;
    bool gpus_changed;
};

/* A point takes its last poll's time, which would move the GPUs' totals and bend their rates. */
static bool ends_point_for_gpus(const struct recorder *recorder, const struct sample *raw)
{
    return (sample_has(raw, METRIC_GPU_BUSY) || sample_has(raw, METRIC_GPU_ENERGY)) &&
           recorder->writer.series.interval_ms <= recorder->plan->gpu.interval_ms;
}

/* Marks the files dirty only if something changed, so that an idle job causes no writes. */
static void mark_changes(struct recorder *recorder, const struct reading *reading)
{
    struct series_file *series = &recorder->writer.series;
    bool is_last = reading->cause == POLL_LAST;
    int64_t rss_moved_bytes = sample_distance(&reading->before, &reading->raw, METRIC_RSS);
    const struct stall_poll stall = {reading->point.offset_ms,
                                     reading->cpu_us,
                                     &recorder->accumulator.totals,
                                     &reading->raw,
                                     is_last ? -1 : recorder->writer.claim.dir_fd,
                                     gpu_signs_of(recorder)};
    bool is_urgent = is_last || !recorder->has_sampled || reading->peaks.is_oom;
    bool changed = is_urgent || reading->ends_gap || reading->gpus_changed || rss_moved_bytes ||
                   is_known(reading->peaks.spike_bytes) ||
                   sample_distance(&reading->before, &reading->raw, METRIC_SWAP);
    changed |= cpu_time_changed(recorder, reading->cpu_us);
    changed |= stall_watch_poll(&recorder->stalls, recorder->plan, &recorder->probe, &stall);
    if (is_known(reading->cpu_us))
        update_cpu_rate(recorder, reading->point.offset_ms, recorder->changed_cpu_us);

    enum series_change change = changed ? SERIES_CHANGED : SERIES_UNCHANGED;
    series_file_add(series, &reading->point, is_urgent ? SERIES_URGENT : change);
    if (ends_point_for_gpus(recorder, &reading->raw))
        series_file_finish_point(series);
    /* Batch the points, but write at once when memory changes: an OOM kill may follow. */
    recorder->series_is_dirty |=
        series->unwritten_length && (is_urgent || reading->cause != POLL_CHEAP ||
                                     rss_moved_bytes >= MIB || series_file_is_filling(series));
    recorder->figures_are_dirty |= changed;
    recorder->writer.parts.is_stale |= changed;
}

static void follow_parts(struct recorder *recorder, const struct reading *reading, int64_t now_ms,
                         int64_t earlier_oom_kills)
{
    struct job *job = recorder->job;
    const struct part_poll poll = {
        .probe = &recorder->probe,
        .now_ms = now_ms,
        .point = &reading->point,
        .raw = &reading->raw,
        .before = &reading->before,
        .new_oom_kills = MAX(job->totals[METRIC_OOM_KILLS], 0) - earlier_oom_kills,
        .cpu_us = MAX(reading->cpu_us, 0),
        .spike_pid = recorder->peaks.marks.spike_pid,
        .spike_process_bytes = recorder->peaks.marks.spike_process_bytes,
        .counts_from_zero = metric_set_has(&recorder->accumulator.counted_from_zero, METRIC_CPU),
        .has_changed = recorder->writer.parts.is_stale,
        .is_first = !recorder->has_sampled,
        .is_thorough = reading->cause != POLL_CHEAP,
        .is_last = reading->cause == POLL_LAST,
        .is_boundary = reading->cause == POLL_MARK,
        .is_out_of_memory = reading->peaks.is_oom,
    };
    recorder->parts_are_dirty |= part_watch_poll(&recorder->parts, &poll);
    /* A scheduler may kill the monitor without warning, which costs a young job the most. */
    recorder->parts_are_dirty |= (reading->gpus_changed && job->wall_ms < MINUTE_MS) ||
                                 (recorder->gpus && poll.is_thorough && poll.has_changed);
    recorder->writer.parts.is_stale |= recorder->parts_are_dirty;
}

/* If CPU time counts from the first good sample, wall time must count from there too. */
static void start_at_first_sample(struct recorder *recorder, int64_t now_ms)
{
    if (recorder->has_sampled ||
        metric_set_has(&recorder->accumulator.counted_from_zero, METRIC_CPU))
        return;
    recorder->job->started_ms += now_ms - recorder->origin_ms;
    recorder->origin_ms = now_ms;
}

int recorder_poll(struct recorder *recorder, enum poll_cause cause, int64_t now_ms,
                  int64_t *again_in_ms, struct error *error)
{
    struct job *job = recorder->job;
    const struct meters *meters = &recorder->plan->meters;
    struct reading reading = {cause, .before = recorder->accumulator.raw};
    enum probe_depth depth = cause == POLL_CHEAP ? PROBE_CHEAP : PROBE_THOROUGH;
    if (cause == POLL_LAST || cause == POLL_MARK || !recorder->has_sampled)
        depth = PROBE_FIRST_OR_LAST;
    /* Reading our CPU clock also makes the kernel add our latest use to the cgroup's counter. */
    bool counts_own_use =
        recorder->plan->target.monitor_is_inside && job->cpu_source != SOURCE_PROC;
    int64_t own_cpu_us = counts_own_use ? clock_own_cpu_us() : 0;
    int result = probe_sample(&recorder->probe, depth, &reading.raw, error);
    if (result < 0)
        return result;

    start_at_first_sample(recorder, now_ms);
    int64_t age_ms = now_ms - recorder->opened_ms;
    reading.peaks = peak_watch_poll(&recorder->peaks, &recorder->probe, &reading.before,
                                    &reading.raw, oom_check_of(recorder, cause), age_ms);
    if (recorder->energy &&
        node_energy_is_due(recorder->energy, meters, cause != POLL_CHEAP, !recorder->has_sampled))
        sample_set(&reading.raw, METRIC_NODE_ENERGY,
                   node_energy_poll(recorder->energy, meters, now_ms));
    if (recorder->gpus)
        reading.gpus_changed =
            gpu_watch_poll(recorder->gpus, now_ms, cause == POLL_LAST, &reading.raw);
    int64_t elapsed_ms = recorder->has_sampled ? now_ms - recorder->origin_ms - job->wall_ms : 0;
    reading.ends_gap = accumulator_count_gap(&recorder->accumulator, elapsed_ms,
                                             recorder->plan->interval_ms, &reading.raw);
    accumulator_add(&recorder->accumulator, &reading.raw, reading.peaks.spike_bytes,
                    &reading.point.sample);
    int64_t earlier_oom_kills = MAX(job->totals[METRIC_OOM_KILLS], 0);
    accumulator_apply(&recorder->accumulator, job);
    job->wall_ms = reading.point.offset_ms = MAX(now_ms - recorder->origin_ms, 0);
    if (recorder->energy &&
        !(recorder->plan->target.has_whole_node &&
          node_energy_covers(recorder->energy, job->wall_ms, cause != POLL_CHEAP, now_ms)))
        job->totals[METRIC_NODE_ENERGY] = UNKNOWN;
    if (recorder->gpus)
        reading.gpus_changed |= gpu_watch_apply(recorder->gpus, recorder->origin_ms);
    recorder->plan->status.rss_bytes = sample_get(&reading.raw, METRIC_RSS);
    int64_t cpu_us = sample_get(&reading.point.sample, METRIC_CPU);
    reading.cpu_us = is_known(cpu_us) ? cpu_us - own_cpu_us : UNKNOWN;
    recorder->figures_are_dirty |= command_watch_poll(&recorder->command, &recorder->plan->target,
                                                      &recorder->probe, depth, now_ms);
    /* A launcher is quiet while its work goes on. Only a progress file can tell more. */
    recorder->stalls.was_suspended |=
        recorder->command.is_launching && !recorder->plan->progress_file[0];
    if (cause == POLL_THOROUGH && recorder->has_sampled)
        work_watch_poll(&recorder->work, recorder->plan, &recorder->probe,
                        &recorder->accumulator.totals, reading.cpu_us, gpu_signs_of(recorder));
    mark_changes(recorder, &reading);
    if (job->totals[METRIC_OOM_KILLS] > 0 && !earlier_oom_kills && recorder->has_sampled)
        job->first_oom_offset_ms = reading.point.offset_ms;
    /* A scheduler kills the monitor right after the script, so the ending goes before the parts. */
    if (cause == POLL_LAST)
        recorder_write_end_early(recorder);
    follow_parts(recorder, &reading, now_ms, earlier_oom_kills);
    recorder->has_sampled = true;

    *again_in_ms = reading.peaks.again_in_ms;
    /* Poll a young job often: /proc keeps no peak, and no counters of a reaped script. */
    bool uses_proc = job->memory_source == SOURCE_PROC || job->cpu_source == SOURCE_PROC;
    if (uses_proc && age_ms < YOUNG_MS && age_ms / 8 < recorder->plan->interval_ms &&
        clock_own_cpu_us() < YOUNG_CPU_US)
        *again_in_ms = MAX(age_ms / 8, YOUNG_AGAIN_MS);
    return 0;
}
