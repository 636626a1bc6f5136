/* jobmon show: a job's series as CSV, and all that is known of it as JSON. */
#include "cli/commands/show/show.h"
#include "model/job_column.h"
#include "render/json.h"

enum {
    POINT_OFFSET,
    POINT_CPU_RATE,
    POINT_METRICS,
    POINT_CELL_COUNT = POINT_METRICS + METRIC_RECORDED_COUNT,
};

/* Walks a series, a row of cells for each point. */
struct point_cursor {
    const struct column *columns[POINT_CELL_COUNT];
    union cell cells[POINT_CELL_COUNT];
    const struct series *series;
    size_t next;
    int64_t cpu_offset_ms, cpu_us; /* of the latest point that had CPU time */
};

static void start_cursor(struct point_cursor *cursor, const struct series *series)
{
    static const struct column offset = {"offset_ms", "TIME", CELL_DURATION_MS};
    static const struct column cpu_rate = {"cpu_rate", "CPUS", CELL_REAL};
    *cursor = (struct point_cursor){{&offset, &cpu_rate}, .series = series};
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++)
        cursor->columns[POINT_METRICS + metric] = &metrics[metric].series;
}

static bool next_point(struct point_cursor *cursor)
{
    if (cursor->next == cursor->series->count)
        return false;
    const struct series_point *point = &cursor->series->points[cursor->next++];
    cursor->cells[POINT_OFFSET].integer = point->offset_ms;
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++)
        cursor->cells[POINT_METRICS + metric].integer =
            metric_column_value(metric, sample_get(&point->sample, metric));
    cursor->cells[POINT_CPU_RATE].real = NAN;
    int64_t cpu_us = sample_get(&point->sample, METRIC_CPU);
    if (cpu_us >= cursor->cpu_us && point->offset_ms > cursor->cpu_offset_ms) {
        double interval_ms = (double)(point->offset_ms - cursor->cpu_offset_ms);
        cursor->cells[POINT_CPU_RATE].real =
            round((double)(cpu_us - cursor->cpu_us) / interval_ms) / 1000;
        cursor->cpu_offset_ms = point->offset_ms;
        cursor->cpu_us = cpu_us;
    }
    return true;
}

int show_print_series(const struct series *series, const struct row_format *format,
                      struct error *error)
{
    struct point_cursor cursor;
    struct row_writer *writer;
    start_cursor(&cursor, series);
    int result = rows_begin(&writer, format, cursor.columns, POINT_CELL_COUNT, stdout, error);
    while (result == 0 && next_point(&cursor))
        result = rows_add(writer, cursor.cells, error);
    return rows_end(writer, result, error);
}

static json_t *json_of_series(const struct series *series)
{
    struct point_cursor cursor;
    json_t *points = json_array();
    start_cursor(&cursor, series);
    while (points && next_point(&cursor))
        points =
            json_with_item(points, json_of_row(cursor.columns, POINT_CELL_COUNT, cursor.cells));
    return points;
}

static json_t *json_of_spans(const struct part *part)
{
    json_t *list = json_array();
    for (size_t i = 0; list && i < part_span_count(part); i++) {
        struct part_span span = part_span_at(part, i);
        json_t *item =
            json_with_member(json_object(), "from_offset_ms", json_integer(span.from_ms));
        list =
            json_with_item(list, json_with_member(item, "to_offset_ms", json_integer(span.to_ms)));
    }
    return list;
}

static json_t *json_of_parts(const struct part_list *parts)
{
    json_t *list = json_array();
    for (const struct part *part = parts->items; part && part < parts->items + parts->count;
         part++) {
        json_t *item = json_object();
        for (size_t i = 0; i < PART_COLUMN_COUNT; i++) {
            const struct field *field = &part_columns[i].field;
            item = json_with_member(item, field->column.name,
                                    json_of_cell(field->column.type, field_get(field, part)));
        }
        item = json_with_member(item, "series", json_of_series(&part->series));
        list = json_with_item(list, json_with_member(item, "spans", json_of_spans(part)));
    }
    return list;
}

static json_t *json_of_findings(const struct findings *findings)
{
    json_t *list = json_array();
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        json_t *item = json_with_member(json_object(), "kind", json_of_text(finding->kind));
        item = json_with_member(item, "title", json_of_text(finding->title));
        item = json_with_member(item, "is_failure", json_boolean(finding->is_failure));
        item = json_with_member(item, "evidence", json_of_text(finding->evidence));
        list =
            json_with_item(list, json_with_member(item, "remedy", json_of_text(finding->remedy)));
    }
    return list;
}

static json_t *json_of_tags(const struct tags *tags)
{
    json_t *object = json_object();
    for (struct tag tag = {0}; tags_next(tags, &tag);)
        object = json_with_member(object, tag.key, json_of_text(tag.value));
    return object;
}

int show_print_json(const struct job_detail *detail, const struct findings *findings,
                    struct error *error)
{
    const struct job *job = &detail->job;
    json_t *object = json_object();
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (job_column_is_public(column))
            object = json_with_member(object, job_column(column)->name,
                                      json_of_cell(job_column(column)->type, job_get(job, column)));
    }
    bool is_running = job->state == STATE_RUNNING;
    union cell rss = {.integer = is_running ? detail->rss_bytes : UNKNOWN};
    union cell cpu_rate = {.real = is_running ? detail->cpu_rate : NAN};
    object = json_with_member(object, "rss_bytes", json_of_cell(CELL_BYTES, rss));
    object = json_with_member(object, "cpu_rate", json_of_cell(CELL_REAL, cpu_rate));
    object = json_with_member(object, "tags", json_of_tags(&job->tags));
    object = json_with_member(object, "findings", json_of_findings(findings));
    object = json_with_member(object, "snapshot", json_of_text(detail->snapshot));
    object = json_with_member(object, "series", json_of_series(&detail->series));
    object = json_with_member(object, "parts", json_of_parts(&detail->parts));
    object = json_with_member(object, "log", json_of_text(detail->log));
    int result = json_print_new(object, JSON_INDENT(2), stdout, error);
    if (result == 0)
        putchar('\n');
    return result;
}
