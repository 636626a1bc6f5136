/* The finding of memory that keeps growing. */
#include "analysis/findings/rules.h"

enum {
    WINDOW_COUNT = 5,
    SHORTEST_RUN_MS = 8 * SECOND_MS,
    LONG_RUN_MS = 10 * MINUTE_MS,
};

struct window {
    int64_t lowest_bytes, highest_bytes;
    int64_t highest_at_ms;
};

struct growth {
    int64_t from_bytes, to_bytes;
    int64_t from_ms, length_ms;
    double bytes_per_ms; /* over the latest windows */
};

/* Leaves off a short tail in which the main program has ended and its script is tidying up. */
static size_t count_before_exit(const struct job *job, const struct series *series)
{
    int64_t peak_bytes = 0;
    size_t count = series->count;
    for (size_t i = 0; i < series->count; i++) {
        int64_t bytes = sample_get(&series->points[i].sample, METRIC_RSS);
        peak_bytes = MAX(peak_bytes, bytes);
        if (reaches_share(bytes, 0.9, peak_bytes))
            count = i + 1;
    }
    const struct series_point *last = &series->points[series->count - 1];
    bool has_tail = job->state != STATE_RUNNING &&
                    sample_get(&last->sample, METRIC_RSS) < peak_bytes / 2 &&
                    reaches_share(series->points[count - 1].offset_ms, 2.0 / 3, last->offset_ms);
    return has_tail ? count : series->count;
}

/* Splits the time from `from_ms` to the last point evenly. False if a window has no point. */
static bool fill_windows(const struct series_point *points, size_t count, int64_t from_ms,
                         struct window windows[WINDOW_COUNT])
{
    int64_t end_ms = points[count - 1].offset_ms;
    for (size_t i = 0; i < WINDOW_COUNT; i++)
        windows[i] = (struct window){INT64_MAX, UNKNOWN, 0};
    for (const struct series_point *point = points; point < points + count; point++) {
        int64_t bytes = sample_get(&point->sample, METRIC_RSS);
        if (bytes < 0 || point->offset_ms <= from_ms || point->offset_ms > end_ms)
            continue;
        double place = (double)(point->offset_ms - from_ms - 1) / (double)(end_ms - from_ms);
        struct window *window = &windows[MIN((size_t)(place * WINDOW_COUNT), WINDOW_COUNT - 1)];
        window->lowest_bytes = MIN(window->lowest_bytes, bytes);
        if (bytes > window->highest_bytes) {
            window->highest_bytes = bytes;
            window->highest_at_ms = point->offset_ms;
        }
    }
    for (size_t i = 0; i < WINDOW_COUNT; i++) {
        if (!is_known(windows[i].highest_bytes))
            return false;
    }
    return true;
}

/*
 * Growth is steady if each window's peak exceeds the one before by a fair part of the whole rise,
 * which rules out a ramp that levels off. The windows' minimums must rise too, which rules out
 * spikes.
 */
static bool grows_steadily(const struct series_point *points, size_t count, int64_t from_ms,
                           double least_rise_mib, struct growth *growth)
{
    struct window windows[WINDOW_COUNT];
    if (!fill_windows(points, count, from_ms, windows))
        return false;
    const struct window *first = &windows[0];
    const struct window *middle = &windows[WINDOW_COUNT / 2];
    const struct window *last = &windows[WINDOW_COUNT - 1];
    int64_t rise_bytes = last->highest_bytes - first->highest_bytes;
    if ((double)rise_bytes < least_rise_mib * MIB ||
        last->lowest_bytes - windows[1].lowest_bytes < rise_bytes / 4)
        return false;
    for (size_t i = 1; i < WINDOW_COUNT; i++) {
        int64_t step_bytes = windows[i].highest_bytes - windows[i - 1].highest_bytes;
        if (step_bytes < rise_bytes / (WINDOW_COUNT - 1) / 3)
            return false;
    }
    *growth = (struct growth){
        first->highest_bytes,
        last->highest_bytes,
        first->highest_at_ms,
        last->highest_at_ms - first->highest_at_ms,
        (double)(last->highest_bytes - middle->highest_bytes) /
            (double)(last->highest_at_ms - middle->highest_at_ms),
    };
    return true;
}

/* UNKNOWN without a limit. */
static int64_t time_to_limit_ms(const struct job *job, const struct growth *growth)
{
    if (job->memory_limit_bytes <= 0)
        return UNKNOWN;
    double room_bytes = (double)MAX(job->memory_limit_bytes - growth->to_bytes, 0);
    return (int64_t)fmin(room_bytes / growth->bytes_per_ms, (double)(36500 * DAY_MS));
}

static bool will_hit_limit_in_time(const struct job *job, int64_t run_ms, int64_t left_ms)
{
    return job->state == STATE_RUNNING && is_known(left_ms) && job->time_limit_ms > 0 &&
           left_ms < job->time_limit_ms - run_ms;
}

/* A short job that fills its memory and ends is common, and fine unless its limit is near. */
static bool matters(const struct job *job, const struct growth *growth, int64_t run_ms,
                    int64_t left_ms)
{
    if (is_known(left_ms) && left_ms / 3 <= run_ms)
        return true;
    int64_t rise_bytes = growth->to_bytes - growth->from_bytes;
    return run_ms >= LONG_RUN_MS &&
           (will_hit_limit_in_time(job, run_ms, left_ms) ||
            (rise_bytes >= 256 * MIB && rise_bytes >= growth->from_bytes / 4));
}

static void explain(const struct job *job, const struct growth *growth, int64_t run_ms,
                    int64_t left_ms, struct finding *finding)
{
    bool by_hour = growth->length_ms >= HOUR_MS;
    double rate_bytes = growth->bytes_per_ms * (double)(by_hour ? HOUR_MS : MINUTE_MS);
    struct label limit = format_bytes(job->memory_limit_bytes);
    char outlook[160] = "";
    if (is_known(left_ms) && (left_ms < SECOND_MS || job->oom_limit == OOM_LIMIT_JOB))
        TEXT_FORMAT(outlook, " That took it to its limit of %s.", limit.text);
    else if (is_known(left_ms))
        TEXT_FORMAT(outlook, " At that rate it %s its limit of %s in another %s%s.",
                    job->state == STATE_RUNNING ? "will reach" : "would have reached", limit.text,
                    format_duration(left_ms).text,
                    will_hit_limit_in_time(job, run_ms, left_ms) ? ", before its time is up" : "");
    EVIDENCE("Its memory grew steadily from %s to %s in %s, lately by %s %s.%s",
             format_bytes(growth->from_bytes).text, format_bytes(growth->to_bytes).text,
             format_duration(growth->length_ms).text,
             format_bytes((int64_t)fmin(rate_bytes, 0x1p62)).text, by_hour ? "an hour" : "a minute",
             outlook);
    REMEDY("Look for a leak, or for results that pile up in memory. If the "
           "growth is meant, a longer run needs a higher limit.");
}

bool find_memory_growth(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    const struct series *series = input->series;
    if (series->count < WINDOW_COUNT || series->points[series->count - 1].offset_ms < 0)
        return false;
    size_t count = count_before_exit(job, series);
    int64_t run_ms = series->points[count - 1].offset_ms;
    struct growth growth;
    /* The second half alone shows a leak that began late, or that follows a large start. */
    if (run_ms < SHORTEST_RUN_MS ||
        !(grows_steadily(series->points, count, 0, input->threshold, &growth) ||
          grows_steadily(series->points, count, run_ms / 2, input->threshold, &growth)))
        return false;
    int64_t left_ms = time_to_limit_ms(job, &growth);
    if (!matters(job, &growth, run_ms, left_ms))
        return false;
    explain(job, &growth, run_ms, left_ms, finding);
    name_growing_program(input->parts, growth.from_ms, growth.from_ms + growth.length_ms,
                         growth.to_bytes - growth.from_bytes, finding);
    return true;
}
