/* Packing a recording, and choosing between two from the same monitor. */
#include "merge/recording.h"

#include "model/part_text.h"

int recording_pack(struct recording *recording, struct job_detail *detail, size_t max_points)
{
    struct series *series = &detail->series;
    *recording = (struct recording){.end_offset_ms = -1,
                                    .is_whole = !detail->notes.is_cut_off,
                                    .is_from_folder = true,
                                    .rss_bytes = detail->rss_bytes,
                                    .cpu_rate = detail->cpu_rate};
    if ((detail->snapshot && !(recording->snapshot = strdup(detail->snapshot))) ||
        (detail->log && !(recording->log = strdup(detail->log))) ||
        (detail->parts.count && !(recording->parts = parts_encode(&detail->parts))))
        return -ENOMEM;
    if (!series->count)
        return 0;
    series_thin(series, max_points);
    unsigned char *bytes;
    ssize_t length = series_encode(series, &bytes);
    if (length < 0)
        return -ENOMEM;
    char *trimmed = realloc(bytes, (size_t)length);
    recording->series = trimmed ? trimmed : (char *)bytes;
    recording->series_bytes = (size_t)length;
    recording->end_offset_ms = series->points[series->count - 1].offset_ms;
    return 0;
}

void recording_free(struct recording *recording)
{
    free(recording->series);
    free(recording->parts);
    free(recording->snapshot);
    free(recording->log);
    *recording = (struct recording){0};
}

bool recording_is_empty(const struct recording *recording)
{
    return !recording->series && !recording->parts && !recording->snapshot && !recording->log;
}

static size_t length_of(const char *text)
{
    return text ? strlen(text) : 0;
}

size_t recording_bytes(const struct recording *recording)
{
    return recording->series_bytes + length_of(recording->parts) + length_of(recording->snapshot) +
           length_of(recording->log);
}

/* Two releases can encode the same points differently. Returns 1, 0 or -ENOMEM. */
static int have_same_points(const struct recording *a, const struct recording *b)
{
    if (a->series_bytes == b->series_bytes && memcmp(a->series, b->series, a->series_bytes) == 0)
        return 1;
    struct series first = {0};
    struct series second = {0};
    struct read_notes notes = {0};
    int result = -ENOMEM;
    if (series_decode(&first, (struct span){a->series, a->series_bytes}, &notes, NULL) != -ENOMEM &&
        series_decode(&second, (struct span){b->series, b->series_bytes}, &notes, NULL) != -ENOMEM)
        result = first.count == second.count;
    for (size_t i = 0; result > 0 && i < first.count; i++) {
        const struct series_point *x = &first.points[i];
        const struct series_point *y = &second.points[i];
        result = x->offset_ms == y->offset_ms;
        for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++)
            result &= sample_get(&x->sample, metric) == sample_get(&y->sample, metric);
    }
    series_free(&first);
    series_free(&second);
    return result;
}

/* Returns 1, 0 or -ENOMEM. Thinning can make a whole series shorter than a piece of it. */
static int has_better_series(const struct recording *incoming, const struct recording *stored)
{
    if (!incoming->series || !stored->series)
        return incoming->series != NULL;
    if (incoming->end_offset_ms != stored->end_offset_ms)
        return incoming->end_offset_ms > stored->end_offset_ms;
    int is_same = have_same_points(incoming, stored);
    if (is_same != 0)
        return MIN(is_same, 0);
    if (incoming->is_whole != stored->is_whole)
        return incoming->is_whole;
    return incoming->series_bytes >= stored->series_bytes;
}

/* `order` is above 0 if the new one is from later in the job, and below 0 if from earlier. */
static bool revise_text(char **stored, char **incoming, int order)
{
    if (!*incoming || (*stored && (order < 0 || strcmp(*stored, *incoming) == 0 ||
                                   (order == 0 && strlen(*incoming) < strlen(*stored)))))
        return false;
    free(*stored);
    *stored = *incoming;
    *incoming = NULL;
    return true;
}

static int64_t end_of(const struct recording *recording)
{
    return recording->series ? MAX(recording->end_offset_ms, 0) : -1;
}

int recording_revise(struct recording *stored, struct recording *incoming)
{
    int result = has_better_series(incoming, stored);
    if (result < 0)
        return result;
    int order = (end_of(incoming) > end_of(stored)) - (end_of(incoming) < end_of(stored));
    stored->is_from_folder = incoming->is_from_folder;
    stored->rss_bytes = incoming->rss_bytes;
    stored->cpu_rate = incoming->cpu_rate;
    if (result) {
        free(stored->series);
        stored->series = incoming->series;
        stored->series_bytes = incoming->series_bytes;
        stored->end_offset_ms = incoming->end_offset_ms;
        stored->is_whole = incoming->is_whole;
        incoming->series = NULL;
        incoming->series_bytes = 0;
    }
    result |= revise_text(&stored->parts, &incoming->parts, order);
    result |= revise_text(&stored->snapshot, &incoming->snapshot, order);
    return result | revise_text(&stored->log, &incoming->log, order);
}
