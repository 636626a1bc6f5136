/* One series from those of several monitors, by the rules that hold for their totals. */
#include "merge/merge.h"

/* Walks along one metric of one series. */
struct cursor {
    const struct series *series;
    size_t next;
    int64_t offset_ms, value; /* of the latest point passed that has the metric */
};

/* A level holds for the span before its point. A total grows evenly, and stays at its last value.
 */
static int64_t value_at(struct cursor *cursor, enum metric metric, int64_t offset_ms)
{
    const struct series *series = cursor->series;
    bool is_total = metrics[metric].fold == FOLD_TOTAL;
    if (!series->count || offset_ms < series->points[0].offset_ms)
        return UNKNOWN;
    for (; cursor->next < series->count; cursor->next++) {
        const struct series_point *point = &series->points[cursor->next];
        int64_t value = sample_get(&point->sample, metric);
        if (!is_known(value))
            continue;
        if (point->offset_ms == offset_ms || (point->offset_ms > offset_ms && !is_total))
            return value;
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

int fold_series(struct series *series, const struct series *other, bool is_another_node)
{
    struct series merged = {0};
    if (merge_offsets(series, other, &merged) < 0) {
        series_free(&merged);
        return -ENOMEM;
    }
    bool has_both = series->count && other->count;
    for (enum metric metric = 0; has_both && metric < METRIC_RECORDED_COUNT; metric++) {
        struct cursor ours = {.series = series, .value = UNKNOWN};
        struct cursor theirs = {.series = other, .value = UNKNOWN};
        bool adds = is_another_node && metric_adds_over_nodes(metric);
        for (size_t i = 0; i < merged.count; i++) {
            struct series_point *point = &merged.points[i];
            int64_t a = value_at(&ours, metric, point->offset_ms);
            int64_t b = value_at(&theirs, metric, point->offset_ms);
            int64_t value = adds ? add_known(a, b) : MAX(a, b);
            sample_set(&point->sample, metric, MAX(value, sample_get(&point->sample, metric)));
        }
    }
    series_free(series);
    *series = merged;
    return 0;
}
