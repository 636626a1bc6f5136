/* Histories that name each value. */
#include "import/named.h"

#include <string.h>

/* All the lines of an object in JSON get the number of its first. */
static int take_paragraph(struct entry_reader *reader, struct span text, int64_t line, bool is_text,
                          struct error *error)
{
    bool has_column = false;
    entry_begin(reader, line);
    reader->entry.paragraph = text;
    for (struct span rest; span_split(&text, '\n', &rest); line += is_text) {
        rest = span_trim(rest);
        struct span name = {rest.start, 0};
        while (name.length < rest.length && !strchr(" \t=", rest.start[name.length]))
            name.length++;
        rest = span_trim((struct span){rest.start + name.length, rest.length - name.length});
        span_skip_prefix(&rest, "=");
        has_column |= entry_put(reader, name, rest, line);
    }
    return has_column || !is_text ? entry_deliver(reader, error) : 0;
}

int named_read_paragraphs(struct entry_reader *reader, bool (*is_separator)(struct span line),
                          struct error *error)
{
    struct input *input = reader->entry.input;
    AUTO_FREE char *text = malloc(LONGEST_INPUT_LINE);
    size_t length = 0;
    int64_t first_line = 1;
    if (!text)
        return error_no_memory(error);
    for (int more = 1; more;) {
        struct span line;
        if ((more = input_next_line(input, &line, error)) < 0)
            return more;
        if (more && !is_separator(line)) {
            if (length + line.length >= LONGEST_INPUT_LINE)
                return entry_refuse(reader, first_line, "a job takes more than 1 MiB", error);
            memcpy(text + length, line.start, line.length);
            length += line.length;
            text[length++] = '\n';
            continue;
        }
        int result = take_paragraph(reader, (struct span){text, length}, first_line, true, error);
        if (result < 0)
            return result;
        length = 0;
        first_line = input->lines.line_number + 1;
    }
    return entry_finish(reader, error);
}

void named_write_text(FILE *out, struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        fputc(text.start[i] == '\n' ? ' ' : text.start[i], out);
}

void named_write_member(FILE *out, const struct table_format *format, const char *name,
                        json_t *value)
{
    const char *key;
    json_t *member;
    if (!table_column_find(format, span_of(name))) {
        json_object_foreach(value, key, member) named_write_member(out, format, key, member);
        return;
    }
    fprintf(out, "%s=", name);
    if (json_is_string(value))
        named_write_text(out, span_of(json_string_value(value)));
    else if (json_is_real(value))
        fprintf(out, "%.6f", json_real_value(value));
    else if (!json_is_null(value))
        json_dumpf(value, out, JSON_ENCODE_ANY);
    fputc('\n', out);
}

struct json_reading {
    struct entry_reader *reader;
    member_writer *write;
};

static int take_object(void *context, json_t *object, int64_t line, struct error *error)
{
    const struct json_reading *reading = context;
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    const char *name;
    json_t *value;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return error_no_memory(error);
    json_object_foreach(object, name, value)
        reading->write(out, &reading->reader->format->table, name, value);
    if (fclose(out) != 0)
        return error_no_memory(error);
    return take_paragraph(reading->reader, (struct span){text, length}, line, false, error);
}

int named_read_json(struct entry_reader *reader, member_writer *write, struct error *error)
{
    int result = json_read_objects(reader->entry.input, NULL, take_object,
                                   &(struct json_reading){reader, write}, error);
    return result;
}
