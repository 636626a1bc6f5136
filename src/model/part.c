/* The tables of parts.def, and lists of parts. */
#include "model/part.h"

#include "base/array.h"

#define AT(member) FIELD_AT(struct part, member)

const struct part_kind_row part_kinds[PART_KIND_COUNT] = {
#define KIND(id, name, ...) [PART_##id] = {__VA_ARGS__},
#define FIGURE(...)
#include "model/parts.def"
};

const char *const part_kind_names[] = {
    NULL,
#define KIND(id, name, ...) name,
#define FIGURE(...)
#include "model/parts.def"
    NULL,
};

const struct part_column part_columns[PART_COLUMN_COUNT] = {
    {{{"kind", "KIND", CELL_TEXT, "what sort of part it is"}, AT(kind), part_kind_names}},
    {{{"name", "NAME", CELL_TEXT, "its name; of a node, the host"}, AT(name)},
     .of_node = COLUMN_host},
    {{{"host", "HOST", CELL_TEXT, "where it ran"}, AT(host)}, .of_node = COLUMN_host},
    {{{"scope", "SCOPE", CELL_TEXT, "job, shared or partial, as for a job"},
      AT(scope),
      job_scope_names},
     .of_node = COLUMN_scope},
#define KIND(...)
#define FIGURE(name, type, header, help, ...) \
    {{{#name, header, type, help}, AT(name)}, __VA_ARGS__},
#include "model/parts.def"
};

void part_clear(struct part *part)
{
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++)
        field_set(&part_columns[i].field, part, cell_unknown(part_columns[i].field.column.type));
    part->series = (struct series){0};
    part->spans = (struct part_spans){0};
}

void part_free(struct part *part)
{
    series_free(&part->series);
    free(part->spans.items);
    part->spans = (struct part_spans){0};
}

int part_add_span(struct part *part, struct part_span span)
{
    struct part_spans *spans = &part->spans;
    if (ARRAY_RESERVE(spans->items, spans->capacity, spans->count + 1) < 0)
        return -ENOMEM;
    spans->items[spans->count++] = span;
    return 0;
}

size_t part_span_count(const struct part *part)
{
    if (part->spans.count)
        return part->spans.count;
    return is_known(part->started_offset_ms.integer) && is_known(part->wall_ms.integer);
}

struct part_span part_span_at(const struct part *part, size_t index)
{
    int64_t from_ms = part->started_offset_ms.integer;
    return part->spans.count
               ? part->spans.items[index]
               : (struct part_span){from_ms, add_known(from_ms, part->wall_ms.integer)};
}

int parts_append(struct part_list *parts, struct part *part)
{
    int result = ARRAY_RESERVE(parts->items, parts->capacity, parts->count + 1);
    if (result == 0)
        parts->items[parts->count++] = *part;
    else
        part_free(part);
    part->series = (struct series){0};
    part->spans = (struct part_spans){0};
    return result;
}

void parts_free(struct part_list *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        part_free(&parts->items[i]);
    free(parts->items);
    *parts = (struct part_list){0};
}
