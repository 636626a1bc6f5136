/*
 * The compact form of a series. A header line names the format, its version and the metrics.
 * Each point is a length, a body and a 16-bit check. The length is a byte, or a 0 and two bytes.
 * The body is varints: the step in time, a bit for each metric that is present (as long as it
 * takes), and each one's change since it was last present.
 */
#include "model/series.h"

#include <limits.h>
#include <string.h>

#include "base/array.h"

#define SERIES_MAGIC "jobmon-series "
#define SERIES_VERSION "1"

enum {
    LONG_LENGTH_BYTES = 3,
    CHECK_BYTES = 2,
};

_Static_assert((int)METRIC_RECORDED_COUNT <= (int)SERIES_MAX_METRICS,
               "released readers stop there");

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

void series_trim(struct series *series)
{
    struct series_point *trimmed =
        series->count ? realloc(series->points, series->count * sizeof *trimmed) : NULL;
    if (trimmed)
        *series = (struct series){trimmed, series->count, series->count};
}

void series_delay(struct series *series, int64_t delay_ms)
{
    for (size_t i = 0; i < series->count; i++)
        series->points[i].offset_ms = add_known(series->points[i].offset_ms, delay_ms);
}

void series_thin(struct series *series, size_t max_points)
{
    if (series->count <= max_points)
        return;
    struct series_point *points = series->points;
    int64_t first_ms = points[0].offset_ms;
    int64_t interval_ms =
        (points[series->count - 1].offset_ms - first_ms) / (int64_t)(max_points - 1) + 1;
    size_t kept = 1;
    int64_t last_slot = -1;
    for (size_t i = 1; i < series->count; i++) {
        int64_t slot = (points[i].offset_ms - first_ms) / interval_ms;
        struct series_point point = points[i];
        if (slot == last_slot)
            sample_raise(&point.sample, &points[--kept].sample);
        points[kept++] = point;
        last_slot = slot;
    }
    series->count = kept;
}

bool series_is_gap(const struct series *series, size_t index)
{
    if (index == 0 || index >= series->count)
        return false;
    const struct series_point *point = &series->points[index], *before = point - 1;
    int64_t unsampled_us = sample_distance(&before->sample, &point->sample, METRIC_UNSAMPLED);
    return unsampled_us / 1000 > (point->offset_ms - before->offset_ms) / 2;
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

/* Seven bits a byte, as in a varint. */
static size_t put_presence(unsigned char *buffer, const struct sample *sample)
{
    size_t length = 1;
    buffer[0] = 0;
    FOR_EACH_METRIC (metric, sample->present) {
        if (metric >= METRIC_RECORDED_COUNT)
            break;
        for (; length <= metric / 7; buffer[length++] = 0)
            buffer[length - 1] |= 0x80;
        buffer[length - 1] |= (unsigned char)(1U << metric % 7);
    }
    return length;
}

/* Puts the length before a body that begins at buffer[1], and the check after it. */
static size_t put_frame(unsigned char *buffer, size_t body_bytes)
{
    size_t length = 1 + body_bytes;
    buffer[0] = (unsigned char)body_bytes;
    if (SERIES_POINT_MAX_BYTES > UCHAR_MAX && body_bytes > UCHAR_MAX) {
        memmove(buffer + LONG_LENGTH_BYTES, buffer + 1, body_bytes);
        memcpy(buffer, (unsigned char[]){0, buffer[0], body_bytes >> 8}, LONG_LENGTH_BYTES);
        length = LONG_LENGTH_BYTES + body_bytes;
    }
    uint16_t check = check_of(buffer, length);
    buffer[length++] = (unsigned char)check;
    buffer[length++] = (unsigned char)(check >> 8);
    return length;
}

size_t series_put_point(struct series_coder *coder, const struct series_point *point,
                        unsigned char buffer[SERIES_POINT_MAX_BYTES])
{
    struct series_point *previous = &coder->previous;
    int64_t step_ms = MAX(point->offset_ms - previous->offset_ms, 0);
    previous->offset_ms += step_ms;
    size_t length = 1 + put_varint(buffer + 1, (uint64_t)step_ms);
    length += put_presence(buffer + length, &point->sample);
    FOR_EACH_METRIC (metric, point->sample.present) {
        if (metric >= METRIC_RECORDED_COUNT)
            break;
        int64_t value = MAX(point->sample.values[metric], 0);
        int64_t change = value - previous->sample.values[metric];
        previous->sample.values[metric] = value;
        /* The sign goes in the lowest bit, so that a small fall is as short as a small rise. */
        length += put_varint(buffer + length,
                             change < 0 ? ((uint64_t)-change << 1) - 1 : (uint64_t)change << 1);
    }
    return put_frame(buffer, length - 1);
}

static int metric_of_bit(const struct series_coder *coder, size_t bit)
{
    if (coder->metric_of_bit)
        return bit < SERIES_MAX_METRICS ? coder->metric_of_bit[bit] : -1;
    return bit < METRIC_RECORDED_COUNT ? (int)bit : -1;
}

/* Reads the bits and the changes that follow them. */
static bool take_changes(const struct series_coder *coder, const unsigned char *at,
                         const unsigned char *end, struct sample *sample)
{
    const unsigned char *bits = at;
    while (at < end && *at & 0x80)
        at++;
    if (at++ == end)
        return false;
    sample->present = (struct metric_set){0};
    for (size_t bit = 0, count = 7 * (size_t)(at - bits); bit < count; bit++) {
        uint64_t coded;
        int metric = metric_of_bit(coder, bit);
        if (!(bits[bit / 7] >> bit % 7 & 1))
            continue;
        if (!take_varint(&at, end, &coded))
            return false;
        if (metric < 0)
            continue;
        int64_t change = coded & 1 ? -(int64_t)(coded >> 1) - 1 : (int64_t)(coded >> 1);
        int64_t value;
        if (__builtin_add_overflow(sample->values[metric], change, &value) || value < 0)
            return false;
        sample_set(sample, (enum metric)metric, value);
    }
    return true;
}

size_t series_take_point(struct series_coder *coder, const unsigned char *bytes, size_t length,
                         struct series_point *point)
{
    if (length < LONG_LENGTH_BYTES)
        return 0;
    size_t head_bytes = bytes[0] ? 1 : LONG_LENGTH_BYTES;
    size_t checked_bytes = head_bytes + (size_t)(bytes[0] ? bytes[0] : bytes[1] | bytes[2] << 8);
    if (length < checked_bytes + CHECK_BYTES)
        return 0;
    const unsigned char *at = bytes + head_bytes;
    const unsigned char *end = bytes + checked_bytes;
    struct series_point next = coder->previous;
    uint64_t step_ms;
    if (check_of(bytes, checked_bytes) != (end[0] | end[1] << 8) ||
        !take_varint(&at, end, &step_ms) ||
        __builtin_add_overflow(next.offset_ms, step_ms, &next.offset_ms) ||
        next.offset_ms > INT64_MAX / 1024 || /* keeps every later sum of offsets in range */
        !take_changes(coder, at, end, &next.sample))
        return 0;
    *point = coder->previous = next;
    return checked_bytes + CHECK_BYTES;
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

static void read_order(struct span names, short order[SERIES_MAX_METRICS], struct read_notes *notes)
{
    for (size_t bit = 0; bit < SERIES_MAX_METRICS; bit++) {
        struct span name;
        bool is_named = names.start && span_split(&names, ' ', &name);
        int metric = is_named ? metric_find(name) : -1;
        order[bit] = (short)(metric < METRIC_RECORDED_COUNT ? metric : -1);
        notes->has_unknown |= is_named && order[bit] < 0;
    }
}

/* -EFBIG, with no error text, if there are more than `max_points`. */
static int decode(struct series *series, struct span rest, size_t max_points,
                  struct read_notes *notes, struct error *error)
{
    struct span header;
    struct span version;
    short order[SERIES_MAX_METRICS];
    struct series_coder coder = {.metric_of_bit = order};
    if (!rest.length || !span_split(&rest, '\n', &header) || !rest.start) {
        notes->is_cut_off = true;
        return 0;
    }
    if (!span_skip_prefix(&header, SERIES_MAGIC) || !span_split(&header, ' ', &version))
        return error_set(error, EINVAL, "not a jobmon series");
    if (!span_equals(version, SERIES_VERSION)) {
        notes->has_unknown = true;
        return 0;
    }
    read_order(header, order, notes);
    struct series_point point;
    for (size_t taken; (taken = series_take_point(&coder, (const unsigned char *)rest.start,
                                                  rest.length, &point));) {
        if (series->count == max_points)
            return -EFBIG;
        if (series_append(series, &point) < 0)
            return error_no_memory(error);
        rest = (struct span){rest.start + taken, rest.length - taken};
    }
    notes->is_cut_off |= rest.length > 0;
    return 0;
}

int series_decode(struct series *series, struct span bytes, struct read_notes *notes,
                  struct error *error)
{
    int result = decode(series, bytes, SERIES_MAX_POINTS, notes, error);
    if (result == -EFBIG)
        return error_set(error, EFBIG, "the series has over %d points", SERIES_MAX_POINTS);
    return result;
}

int series_decode_start(struct series *series, struct span bytes)
{
    int result = decode(series, bytes, 2, &(struct read_notes){0}, NULL);
    return result == -ENOMEM ? result : 0;
}
