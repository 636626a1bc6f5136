/*
 * The tables of parts.def, and the text form of a list of parts: a line with the format's version,
 * the lines of each part beginning with its kind, and "end".
 */
#include "model/part.h"

#include "base/array.h"
#include "model/field_line.h"

#define PARTS_MAGIC "jobmon-parts "
#define PARTS_VERSION "1"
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
}

int parts_append(struct part_list *parts, struct part *part)
{
    int result = ARRAY_RESERVE(parts->items, parts->capacity, parts->count + 1);
    if (result == 0)
        parts->items[parts->count++] = *part;
    else
        series_free(&part->series);
    part->series = (struct series){0};
    return result;
}

void parts_free(struct part_list *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        series_free(&parts->items[i].series);
    free(parts->items);
    *parts = (struct part_list){0};
}

char *parts_encode(const struct part_list *parts)
{
    size_t part_max_bytes = 0;
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++)
        part_max_bytes += field_line_max_bytes(&part_columns[i].field);
    char *text = malloc(parts->count * part_max_bytes + sizeof PARTS_MAGIC PARTS_VERSION "\nend\n");
    if (!text)
        return NULL;
    char *at = stpcpy(text, PARTS_MAGIC PARTS_VERSION "\n");
    for (size_t i = 0; i < parts->count; i++) {
        for (size_t column = 0; column < PART_COLUMN_COUNT; column++)
            at = field_line_put(at, &part_columns[column].field, &parts->items[i]);
    }
    char *trimmed = realloc(text, (size_t)(stpcpy(at, "end\n") - text) + 1);
    return trimmed ? trimmed : text;
}

static bool parse_line(struct span name, struct span value, struct part *part,
                       struct read_notes *notes)
{
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++) {
        const struct field *field = &part_columns[i].field;
        char buffer[JOB_TEXT_SIZE];
        union cell cell;
        if (!span_equals(name, field->column.name))
            continue;
        if (!field_line_parse(field->column.type, value, buffer, sizeof buffer, &cell))
            return false;
        notes->has_unknown |= !field_set(field, part, cell);
        return true;
    }
    notes->has_unknown |= name.length > 0;
    return true;
}

int parts_decode(struct part_list *parts, struct span text, struct read_notes *notes,
                 struct error *error)
{
    struct span line;
    struct part part;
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
        if (is_read && !parse_line(name, line, &part, notes))
            return error_set(error, EINVAL, "line %zu: bad value for %.*s", number,
                             (int)name.length, name.start);
    }
    notes->is_cut_off = true;
    return 0;
}
