/* Adding series, or keeping the higher, at each moment. */
#include "merge/series.h"

#include "model/job_column.h"

enum {
    COMBINED_MAX_POINTS = 1024
};

/* Walks along one metric of one series. */
struct cursor {
    const struct series *series;
    size_t next;
    int64_t offset_ms, value; /* of the latest point passed that has the metric */
};

/* A level holds back to the point before. A total grows evenly, and keeps its last value. */
static int64_t value_at(struct cursor *cursor, enum metric metric, int64_t offset_ms)
{
    const struct series *series = cursor->series;
    bool is_total = metrics[metric].fold == FOLD_TOTAL;
    if (!series->count || offset_ms < series->points[0].offset_ms)
        return UNKNOWN;
    for (; cursor->next < series->count; cursor->next++) {
        const struct series_point *point = &series->points[cursor->next];
        int64_t value = sample_get(&point->sample, metric);
        if (!is_total && !sample_has_levels(&point->sample)) {
            if (point->offset_ms >= offset_ms)
                return UNKNOWN;
            cursor->value = UNKNOWN;
        }
        if (!is_known(value))
            continue;
        if (point->offset_ms == offset_ms)
            return value;
        if (point->offset_ms > offset_ms && !is_total)
            return is_known(cursor->value) ? value : UNKNOWN;
        if (point->offset_ms > offset_ms) {
            if (!is_known(cursor->value) || value <= cursor->value)
                return cursor->value;
            double share = (double)(offset_ms - cursor->offset_ms) /
                           (double)(point->offset_ms - cursor->offset_ms);
            double growth = MIN(share * (double)(value - cursor->value), 0x1p62);
            return MIN(add_known(cursor->value, (int64_t)growth), value);
        }
        cursor->offset_ms = point->offset_ms;
        cursor->value = value;
    }
    return is_total ? cursor->value : UNKNOWN;
}

static int merge_offsets(const struct series *a, const struct series *b, struct series *merged)
{
    for (size_t i = 0, k = 0; i < a->count || k < b->count;) {
        bool from_a =
            k == b->count || (i < a->count && a->points[i].offset_ms <= b->points[k].offset_ms);
        struct series_point point = from_a ? a->points[i++] : b->points[k++];
        struct series_point *last = merged->count ? &merged->points[merged->count - 1] : NULL;
        if (last && last->offset_ms == point.offset_ms)
            sample_raise(&last->sample, &point.sample);
        else if (series_append(merged, &point) < 0)
            return -ENOMEM;
    }
    return 0;
}

static void combine_metric(struct series *merged, const struct series *a, const struct series *b,
                           enum metric metric, bool adds)
{
    struct cursor ours = {.series = a, .value = UNKNOWN};
    struct cursor theirs = {.series = b, .value = UNKNOWN};
    for (size_t i = 0; i < merged->count; i++) {
        struct series_point *point = &merged->points[i];
        int64_t x = value_at(&ours, metric, point->offset_ms);
        int64_t y = value_at(&theirs, metric, point->offset_ms);
        int64_t value = adds ? add_known(x, y) : MAX(x, y);
        sample_set(&point->sample, metric, MAX(value, sample_get(&point->sample, metric)));
    }
}

int combine_series(struct series *series, struct series *other, enum relation relation)
{
    if (!other->count)
        return 0;
    struct series merged = {0};
    int result = merge_offsets(series, other, &merged);
    for (enum metric metric = 0; result == 0 && series->count && metric < METRIC_RECORDED_COUNT;
         metric++)
        combine_metric(
            &merged, series, other, metric,
            merge_step_adds(job_columns[column_of_metric(metric)].merge.steps[relation]));
    series_thin(&merged, COMBINED_MAX_POINTS);
    series_free(other);
    series_free(series);
    *series = merged;
    return result;
}

int series_begin_at_zero(struct series *series, int64_t start_ms, double cpus)
{
    if (!series->count)
        return 0;
    const struct series_point first = series->points[0];
    int64_t cpu_ms = metric_column_value(METRIC_CPU, sample_get(&first.sample, METRIC_CPU));
    struct series_point zeros = {0};
    if (cpu_ms <= 0)
        return 0;
    if (cpus > 0)
        zeros.offset_ms =
            MIN(start_ms, (int64_t)fmax((double)first.offset_ms - ceil((double)cpu_ms / cpus), 0));
    if (zeros.offset_ms >= first.offset_ms)
        return 0;
    FOR_EACH_METRIC (metric, first.sample.present)
        sample_set(&zeros.sample, metric, metrics[metric].fold == FOLD_TOTAL ? 0 : UNKNOWN);
    if (series_append(series, &zeros) < 0)
        return -ENOMEM;
    memmove(series->points + 1, series->points, (series->count - 1) * sizeof zeros);
    series->points[0] = zeros;
    return 0;
}

void series_drop_zero_start(struct series *series)
{
    const struct series_point *first = series->points;
    if (series->count > 1 && first->offset_ms == 0 && !sample_has_levels(&first->sample) &&
        sample_get(&first->sample, METRIC_CPU) == 0)
        memmove(series->points, series->points + 1, --series->count * sizeof *series->points);
}
