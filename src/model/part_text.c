/*
 * A line with the format's version, the lines of each part beginning with its kind, and "end" with
 * a hash of what came before. Whatever follows that is left from a longer text.
 */
#include "model/part_text.h"

#include <string.h>

#include "model/field_line.h"

#define PARTS_MAGIC "jobmon-parts "
#define PARTS_VERSION "1"

enum {
    /* A word, and up to four numbers. */
    SHORT_LINE_MAX_BYTES = 8 + 4 * (NUMBER_MAX_BYTES + 1),
};

/* Keeps every later sum and change of unit in range. */
#define NUMBER_MAX (INT64_MAX / 1024 / 1024)

static size_t figures_max_bytes(void)
{
    size_t bytes = 0;
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++)
        bytes += field_line_max_bytes(&part_columns[i].field);
    return bytes;
}

size_t parts_text_buffer_bytes(size_t limit_bytes)
{
    return limit_bytes + figures_max_bytes() + SHORT_LINE_MAX_BYTES;
}

void parts_text_begin(struct parts_text *text, char *buffer, size_t limit_bytes)
{
    *text =
        (struct parts_text){buffer, stpcpy(buffer, PARTS_MAGIC PARTS_VERSION "\n"), limit_bytes};
}

static bool keep_if_it_fits(struct parts_text *text, char *end)
{
    bool fits = (size_t)(end - text->start) + SHORT_LINE_MAX_BYTES <= text->limit_bytes;
    if (fits)
        text->at = end;
    return fits;
}

bool parts_text_put(struct parts_text *text, const struct part *part)
{
    char *at = text->at;
    for (size_t column = 0; column < PART_COLUMN_COUNT; column++)
        at = field_line_put(at, &part_columns[column].field, part);
    text->offset_ms = text->cpu_ms = text->gpu_busy_ms = text->gpu_energy_mj = 0;
    return keep_if_it_fits(text, at);
}

static char *put_number(char *at, int64_t number)
{
    *at++ = ' ';
    return at + text_put_digits(at, (uint64_t)MIN(MAX(number, 0), NUMBER_MAX));
}

static bool put_numbers(struct parts_text *text, const char *word, const int64_t numbers[],
                        size_t count)
{
    char *at = stpcpy(text->at, word);
    for (size_t i = 0; i < count; i++)
        at = put_number(at, numbers[i]);
    *at++ = '\n';
    return keep_if_it_fits(text, at);
}

bool parts_text_put_span(struct parts_text *text, struct part_span span)
{
    return put_numbers(text, "span", (int64_t[]){span.from_ms, MAX(span.to_ms, span.from_ms)}, 2);
}

/* The step in time, memory in KiB, and the step in CPU time. */
bool parts_text_put_point(struct parts_text *text, int64_t offset_ms, int64_t rss_bytes,
                          int64_t cpu_ms)
{
    offset_ms = MAX(offset_ms, text->offset_ms);
    cpu_ms = MAX(cpu_ms, text->cpu_ms);
    const int64_t numbers[] = {offset_ms - text->offset_ms, rss_bytes / KIB, cpu_ms - text->cpu_ms};
    text->offset_ms = offset_ms;
    text->cpu_ms = cpu_ms;
    return put_numbers(text, "at", numbers, ARRAY_LENGTH(numbers));
}

/* By how much a total has grown since it was last known. */
static int64_t step_to(int64_t total, int64_t *last)
{
    if (!is_known(total))
        return UNKNOWN;
    int64_t step = MAX(total - *last, 0);
    *last += step;
    return step;
}

/* The step in time, memory in KiB, and the steps in busy time and energy. "-" is unknown. */
bool parts_text_put_gpu_point(struct parts_text *text, int64_t offset_ms, int64_t memory_bytes,
                              int64_t busy_ms, int64_t energy_mj)
{
    const int64_t numbers[] = {is_known(memory_bytes) ? memory_bytes / KIB : UNKNOWN,
                               step_to(busy_ms, &text->gpu_busy_ms),
                               step_to(energy_mj, &text->gpu_energy_mj)};
    char *at = put_number(stpcpy(text->at, "gpu_at"), step_to(offset_ms, &text->offset_ms));
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        at = is_known(numbers[i]) ? put_number(at, numbers[i]) : stpcpy(at, " -");
    *at++ = '\n';
    return keep_if_it_fits(text, at);
}

static void put_series_point(struct parts_text *text, enum part_kind kind,
                             const struct series_point *point)
{
    const struct sample *sample = &point->sample;
    if (kind == PART_GPU)
        parts_text_put_gpu_point(
            text, point->offset_ms, sample_get(sample, METRIC_GPU_MEMORY),
            metric_column_value(METRIC_GPU_BUSY, sample_get(sample, METRIC_GPU_BUSY)),
            sample_get(sample, METRIC_GPU_ENERGY));
    else
        parts_text_put_point(text, point->offset_ms, sample_get(sample, METRIC_RSS),
                             metric_column_value(METRIC_CPU, sample_get(sample, METRIC_CPU)));
}

static int64_t check_of(const char *start, const char *end)
{
    return (int64_t)(hash_bytes(HASH_START, start, (size_t)(end - start)) >> 1);
}

size_t parts_text_end(struct parts_text *text)
{
    text->at = field_line_put_number(text->at, "end", check_of(text->start, text->at));
    *text->at = '\0';
    return (size_t)(text->at - text->start);
}

char *parts_encode(const struct part_list *parts)
{
    size_t limit_bytes = parts->count * figures_max_bytes() + 2 * (size_t)SHORT_LINE_MAX_BYTES;
    for (size_t i = 0; i < parts->count; i++)
        limit_bytes +=
            (parts->items[i].spans.count + parts->items[i].series.count) * SHORT_LINE_MAX_BYTES;
    char *buffer = malloc(parts_text_buffer_bytes(limit_bytes));
    if (!buffer)
        return NULL;
    struct parts_text text;
    parts_text_begin(&text, buffer, limit_bytes);
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        parts_text_put(&text, part);
        for (size_t span = 0; span < part->spans.count; span++)
            parts_text_put_span(&text, part->spans.items[span]);
        for (size_t index = 0; index < part->series.count; index++)
            put_series_point(&text, part->kind, &part->series.points[index]);
    }
    char *trimmed = realloc(buffer, parts_text_end(&text) + 1);
    return trimmed ? trimmed : buffer;
}

bool parts_text_is_torn(struct span text)
{
    const char *end = text.length ? memmem(text.start, text.length, "\nend ", 5) : NULL;
    if (!end)
        return false;
    struct span rest = {end + 5, (size_t)(text.start + text.length - end - 5)};
    struct span digits;
    int64_t check;
    return span_split(&rest, '\n', &digits) && rest.start &&
           (parse_count(digits, &check) < 0 || check != check_of(text.start, end + 1));
}

static bool parse_numbers(struct span text, int64_t numbers[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct span digits;
        if (!span_split(&text, ' ', &digits) || parse_count(digits, &numbers[i]) < 0 ||
            numbers[i] > NUMBER_MAX)
            return false;
    }
    return true;
}

static int parse_span(struct span value, struct part *part)
{
    int64_t numbers[2];
    if (!parse_numbers(value, numbers, 2) || numbers[1] < numbers[0])
        return -EINVAL;
    return part_add_span(part, (struct part_span){numbers[0], numbers[1]});
}

static int parse_point(struct span value, struct series *series)
{
    int64_t numbers[3];
    struct series_point point =
        series->count ? series->points[series->count - 1] : (struct series_point){0};
    if (!parse_numbers(value, numbers, 3) || series->count == SERIES_MAX_POINTS)
        return -EINVAL;
    int64_t cpu_ms = point.sample.values[METRIC_CPU] / 1000 + numbers[2];
    point.offset_ms += numbers[0];
    if (point.offset_ms > NUMBER_MAX || cpu_ms > NUMBER_MAX)
        return -EINVAL;
    sample_set(&point.sample, METRIC_RSS, numbers[1] * KIB);
    sample_set(&point.sample, METRIC_CPU, cpu_ms * 1000);
    return series_append(series, &point);
}

/* A total that a point lacks stays in its values, for the next step to count from. */
static int parse_gpu_point(struct span value, struct series *series)
{
    static const struct {
        enum metric metric;
        int64_t unit;
    } figures[] = {{METRIC_GPU_MEMORY, KIB}, {METRIC_GPU_BUSY, 1000}, {METRIC_GPU_ENERGY, 1}};
    struct series_point point =
        series->count ? series->points[series->count - 1] : (struct series_point){0};
    struct span word;
    int64_t number;
    if (!span_split(&value, ' ', &word) || !parse_numbers(word, &number, 1) ||
        (point.offset_ms += number) > NUMBER_MAX || series->count == SERIES_MAX_POINTS)
        return -EINVAL;
    for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
        enum metric metric = figures[i].metric;
        if (!span_split(&value, ' ', &word))
            return -EINVAL;
        metric_set_put(&point.sample.present, metric, false);
        if (span_equals(word, "-"))
            continue;
        if (!parse_numbers(word, &number, 1))
            return -EINVAL;
        if (metrics[metric].fold == FOLD_TOTAL)
            number += point.sample.values[metric] / figures[i].unit;
        if (number > NUMBER_MAX)
            return -EINVAL;
        sample_set(&point.sample, metric, number * figures[i].unit);
    }
    return series_append(series, &point);
}

static int parse_line(struct span name, struct span value, struct part *part,
                      struct read_notes *notes)
{
    if (span_equals(name, "at") && part->kind != PART_GPU)
        return parse_point(value, &part->series);
    if (span_equals(name, "gpu_at") && part->kind == PART_GPU)
        return parse_gpu_point(value, &part->series);
    if (span_equals(name, "span"))
        return parse_span(value, part);
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++) {
        const struct field *field = &part_columns[i].field;
        char buffer[JOB_TEXT_SIZE];
        union cell cell;
        if (!span_equals(name, field->column.name))
            continue;
        if (!field_line_parse(field->column.type, value, buffer, sizeof buffer, &cell))
            return -EINVAL;
        notes->has_unknown |= !field_set(field, part, cell);
        return 0;
    }
    notes->has_unknown |= name.length > 0;
    return 0;
}

int parts_decode(struct part_list *parts, struct span text, struct read_notes *notes,
                 struct error *error)
{
    struct span line;
    AUTO_PART struct part part;
    part_clear(&part);
    /* A last line without its newline may be only half there. */
    for (size_t number = 1; span_split(&text, '\n', &line) && text.start; number++) {
        struct span name;
        if (number == 1 && !span_skip_prefix(&line, PARTS_MAGIC))
            return error_set(error, EINVAL, "line 1: not a list of parts");
        if (number == 1 && !span_equals(line, PARTS_VERSION)) {
            notes->has_unknown = true;
            return 0;
        }
        if (number == 1 || !span_split(&line, ' ', &name))
            continue;
        bool is_last = span_equals(name, "end");
        if (is_last || span_equals(name, "kind")) {
            if (part.kind && parts_append(parts, &part) < 0)
                return error_no_memory(error);
            part_clear(&part);
        }
        if (is_last)
            return 0;
        /* What a later kind means by a name that we know is not ours to judge. */
        bool is_read = part.kind || span_equals(name, "kind");
        int result = is_read ? parse_line(name, line, &part, notes) : 0;
        if (result == -ENOMEM)
            return error_no_memory(error);
        if (result < 0)
            return error_set(error, EINVAL, "line %zu: bad value for %.*s", number,
                             (int)name.length, name.start);
    }
    notes->is_cut_off = true;
    return 0;
}
