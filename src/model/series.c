/*
 * The compact form of a series. A header line names the format, its version and the metrics.
 * Each point is a length byte, a body and a 16-bit check. The body is varints: the step in time,
 * a bit for each metric that is present, and each one's change since it was last present.
 */
#include "model/series.h"

#include <string.h>

#include "base/array.h"

#define SERIES_MAGIC "jobmon-series "
#define SERIES_VERSION "1"

enum {
    VARINT_MAX_BYTES = 10
};

_Static_assert((METRIC_RECORDED_COUNT + 2) * VARINT_MAX_BYTES <= 255, "a point outgrew its length");

int series_append(struct series *series, const struct series_point *point)
{
    if (ARRAY_RESERVE(series->points, series->capacity, series->count + 1) < 0)
        return -ENOMEM;
    series->points[series->count++] = *point;
    return 0;
}

void series_free(struct series *series)
{
    free(series->points);
    *series = (struct series){0};
}

void series_thin(struct series *series, size_t max_points)
{
    if (series->count <= max_points)
        return;
    struct series_point *points = series->points;
    int64_t first_ms = points[0].offset_ms;
    int64_t span_ms =
        (points[series->count - 1].offset_ms - first_ms) / (int64_t)(max_points - 1) + 1;
    size_t kept = 1;
    int64_t last_slot = -1;
    for (size_t i = 1; i < series->count; i++) {
        int64_t slot = (points[i].offset_ms - first_ms) / span_ms;
        struct series_point point = points[i];
        if (slot == last_slot)
            sample_raise(&point.sample, &points[--kept].sample);
        points[kept++] = point;
        last_slot = slot;
    }
    series->count = kept;
}

static size_t put_varint(unsigned char *buffer, uint64_t value)
{
    size_t length = 0;
    for (; value >= 0x80; value >>= 7)
        buffer[length++] = (unsigned char)(value | 0x80);
    buffer[length++] = (unsigned char)value;
    return length;
}

static bool take_varint(const unsigned char **at, const unsigned char *end, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        unsigned char byte = *(*at)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static uint16_t check_of(const unsigned char *bytes, size_t length)
{
    return (uint16_t)(hash_bytes(HASH_START, bytes, length) >> 24);
}

size_t series_put_header(unsigned char buffer[SERIES_HEADER_MAX_BYTES])
{
    char *end = stpcpy((char *)buffer, SERIES_MAGIC SERIES_VERSION);
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++)
        end = stpcpy(stpcpy(end, " "), metrics[metric].series.name);
    return (size_t)(stpcpy(end, "\n") - (char *)buffer);
}

size_t series_put_point(struct series_coder *coder, const struct series_point *point,
                        unsigned char buffer[SERIES_POINT_MAX_BYTES])
{
    struct series_point *previous = &coder->previous;
    int64_t step_ms = MAX(point->offset_ms - previous->offset_ms, 0);
    previous->offset_ms += step_ms;
    size_t length = 1 + put_varint(buffer + 1, (uint64_t)step_ms);
    length +=
        put_varint(buffer + length, point->sample.present & ((1U << METRIC_RECORDED_COUNT) - 1));
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++) {
        if (!sample_has(&point->sample, metric))
            continue;
        int64_t value = MAX(point->sample.values[metric], 0);
        int64_t change = value - previous->sample.values[metric];
        previous->sample.values[metric] = value;
        /* The sign goes in the lowest bit, so that a small fall is as short as a small rise. */
        length += put_varint(buffer + length,
                             change < 0 ? ((uint64_t)-change << 1) - 1 : (uint64_t)change << 1);
    }
    buffer[0] = (unsigned char)(length - 1);
    uint16_t check = check_of(buffer, length);
    buffer[length++] = (unsigned char)check;
    buffer[length++] = (unsigned char)(check >> 8);
    return length;
}

static int metric_of_bit(const struct series_coder *coder, unsigned bit)
{
    if (coder->has_foreign_order)
        return coder->metric_of_bit[bit];
    return bit < METRIC_RECORDED_COUNT ? (int)bit : -1;
}

size_t series_take_point(struct series_coder *coder, const unsigned char *bytes, size_t length,
                         struct series_point *point)
{
    if (length < 3 || length - 3 < bytes[0])
        return 0;
    const unsigned char *at = bytes + 1;
    const unsigned char *end = at + bytes[0];
    struct series_point next = coder->previous;
    uint64_t step_ms;
    uint64_t bits;
    if (check_of(bytes, bytes[0] + 1U) != (end[0] | end[1] << 8) ||
        !take_varint(&at, end, &step_ms) || !take_varint(&at, end, &bits) ||
        __builtin_add_overflow(next.offset_ms, step_ms, &next.offset_ms) ||
        next.offset_ms > INT64_MAX / 1024) /* keeps every later sum of offsets in range */
        return 0;
    next.sample.present = 0;
    for (unsigned bit = 0; bits; bit++, bits >>= 1) {
        uint64_t coded;
        int metric = metric_of_bit(coder, bit);
        if (!(bits & 1))
            continue;
        if (!take_varint(&at, end, &coded))
            return 0;
        if (metric < 0)
            continue;
        int64_t change = coded & 1 ? -(int64_t)(coded >> 1) - 1 : (int64_t)(coded >> 1);
        int64_t value;
        if (__builtin_add_overflow(next.sample.values[metric], change, &value) || value < 0)
            return 0;
        sample_set(&next.sample, (enum metric)metric, value);
    }
    *point = coder->previous = next;
    return bytes[0] + 3U;
}

ssize_t series_encode(const struct series *series, unsigned char **bytes)
{
    unsigned char *buffer =
        malloc(SERIES_HEADER_MAX_BYTES + series->count * SERIES_POINT_MAX_BYTES);
    if (!buffer)
        return -ENOMEM;
    struct series_coder coder = {0};
    size_t length = series_put_header(buffer);
    for (size_t i = 0; i < series->count; i++)
        length += series_put_point(&coder, &series->points[i], buffer + length);
    *bytes = buffer;
    return (ssize_t)length;
}

static int parse_header(struct span header, struct series_coder *coder, struct error *error)
{
    struct span word;
    if (!span_skip_prefix(&header, SERIES_MAGIC) || !span_split(&header, ' ', &word))
        return error_set(error, EINVAL, "not a jobmon series");
    if (!span_equals(word, SERIES_VERSION))
        return error_set(error, ENOTSUP, "the series was written by a newer jobmon");
    coder->has_foreign_order = true;
    for (size_t bit = 0; bit < ARRAY_LENGTH(coder->metric_of_bit); bit++) {
        int metric = span_split(&header, ' ', &word) ? metric_find(word) : -1;
        coder->metric_of_bit[bit] = (signed char)(metric < METRIC_RECORDED_COUNT ? metric : -1);
    }
    return 0;
}

int series_decode(struct series *series, const void *bytes, size_t length, struct error *error)
{
    struct span rest = {length ? bytes : NULL, length};
    struct span header;
    struct series_coder coder = {0};
    if (!span_split(&rest, '\n', &header) || !rest.start)
        return 0; /* cut off inside the header */
    int result = parse_header(header, &coder, error);
    while (result == 0) {
        struct series_point point;
        size_t taken =
            series_take_point(&coder, (const unsigned char *)rest.start, rest.length, &point);
        if (!taken)
            break;
        if (series->count == SERIES_MAX_POINTS)
            return error_set(error, EFBIG, "the series has over %d points", SERIES_MAX_POINTS);
        if (series_append(series, &point) < 0)
            return error_no_memory(error);
        rest = (struct span){rest.start + taken, rest.length - taken};
    }
    return result;
}
