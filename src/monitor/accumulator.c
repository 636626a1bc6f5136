/* Folds a monitor's raw samples into the job's totals and peaks. */
#include "monitor/accumulator.h"

void accumulator_init(struct accumulator *accumulator, struct metric_set counted_from_zero)
{
    *accumulator = (struct accumulator){
        .counted_from_zero = counted_from_zero,
        .peak_is_the_jobs = metric_set_has(&counted_from_zero, METRIC_KERNEL_PEAK),
        .max_rss_bytes = UNKNOWN,
        .possible_rss_bytes = UNKNOWN,
    };
}

/*
 * A counter that falls was reset, and its growth from there counts. But if it is back above its old
 * value at the very next reading, the low one was a glitch.
 */
static int64_t counter_growth(struct accumulator *accumulator, enum metric metric, int64_t value)
{
    int64_t previous = sample_get(&accumulator->raw, metric);
    int64_t before_fall = sample_get(&accumulator->before_fall, metric);
    if (!is_known(previous))
        return metric_set_has(&accumulator->counted_from_zero, metric) ? value : 0;
    if (is_known(before_fall) && value >= before_fall)
        previous = before_fall;
    sample_set(&accumulator->before_fall, metric, value < previous ? previous : UNKNOWN);
    return MAX(value - previous, 0);
}

/*
 * Pages that were filled and lazily freed between two polls were memory for a time, but no counter
 * says how many at once. They count only as the top of a ramp that a poll saw past its middle,
 * which leaves no room for a second one. UNKNOWN for no spike.
 */
static int64_t weigh_lazily_freed(struct accumulator *accumulator, const struct sample *raw)
{
    const struct sample *before = &accumulator->raw;
    if (!sample_has(before, METRIC_LAZY_FREE) || !sample_has(raw, METRIC_LAZY_FREE))
        return UNKNOWN;
    int64_t freed_bytes = raw->values[METRIC_LAZY_FREE] - before->values[METRIC_LAZY_FREE];
    int64_t rss_bytes = sample_get(raw, METRIC_RSS);
    bool was_rising = accumulator->is_rising;
    accumulator->is_rising = freed_bytes <= 0 && rss_bytes > sample_get(before, METRIC_RSS);
    if (freed_bytes <= 0)
        return UNKNOWN;
    int64_t at_once_bytes = add_known(rss_bytes, freed_bytes);
    accumulator->possible_rss_bytes = MAX(accumulator->possible_rss_bytes, at_once_bytes);
    return was_rising && freed_bytes / 2 < sample_get(before, METRIC_RSS) ? freed_bytes : UNKNOWN;
}

bool accumulator_count_gap(const struct accumulator *accumulator, int64_t elapsed_ms,
                           int64_t interval_ms, struct sample *raw)
{
    int64_t late_ms = elapsed_ms - interval_ms;
    bool is_gap = late_ms > SECOND_MS && late_ms / 2 > interval_ms;
    int64_t earlier_us = MAX(sample_get(&accumulator->raw, METRIC_UNSAMPLED), 0);
    sample_set(raw, METRIC_UNSAMPLED, earlier_us + (is_gap ? late_ms * 1000 : 0));
    return is_gap;
}

void accumulator_add(struct accumulator *accumulator, const struct sample *raw, int64_t spike_bytes,
                     struct sample *point)
{
    int64_t lazy_spike_bytes = weigh_lazily_freed(accumulator, raw);
    int64_t peak_bytes = MAX(sample_get(raw, METRIC_RSS), MAX(spike_bytes, lazy_spike_bytes));
    accumulator->max_rss_bytes = MAX(accumulator->max_rss_bytes, peak_bytes);
    accumulator->peak_is_the_jobs |=
        sample_has(&accumulator->raw, METRIC_KERNEL_PEAK) &&
        sample_get(raw, METRIC_KERNEL_PEAK) > accumulator->raw.values[METRIC_KERNEL_PEAK];

    *point = *raw;
    FOR_EACH_METRIC (metric, raw->present) {
        int64_t value = raw->values[metric];
        int64_t total = sample_get(&accumulator->totals, metric);
        if (metrics[metric].fold == FOLD_TOTAL)
            point->values[metric] = add_known(total, counter_growth(accumulator, metric, value));
        sample_set(&accumulator->totals, metric, MAX(total, point->values[metric]));
        sample_set(&accumulator->raw, metric, value);
    }
    sample_set(point, METRIC_RSS, peak_bytes);
}

/* On v1, many kernels count I/O only where a rule throttles it (blk_should_throtl()), and else show
 * 0. */
static bool may_be_uncounted(const struct job *job, enum metric metric)
{
    return job->memory_source == SOURCE_CGROUP_V1 &&
           metric_readings[metric].v1.layout == LAYOUT_BY_DEVICE;
}

void accumulator_apply(const struct accumulator *accumulator, struct job *job)
{
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++) {
        int64_t value = metric_column_value(metric, sample_get(&accumulator->totals, metric));
        if (value != 0 || !may_be_uncounted(job, metric))
            job->totals[metric] = MAX(job->totals[metric], value);
    }
    job->max_rss_bytes = MAX(job->max_rss_bytes, accumulator->max_rss_bytes);
    job->high_events = sample_get(&accumulator->totals, METRIC_HIGH_EVENTS);
    job->possible_rss_bytes = accumulator->possible_rss_bytes;
    if (accumulator->peak_is_the_jobs)
        job->kernel_peak_bytes = sample_get(&accumulator->totals, METRIC_KERNEL_PEAK);
}
