/* Cells as JSON values, and rows as one JSON array, written a row at a time. */
#include "render/json.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "render/row_format.h"
#include "render/terminal.h"

json_t *json_of_text(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    if (!text)
        return json_null();
    json_t *valid = json_string(text);
    if (valid)
        return valid;
    struct span rest = span_of(text);
    AUTO_FREE char *mended = malloc(rest.length * strlen(replacement) + 1);
    if (!mended)
        return NULL;
    char *end = mended;
    while (rest.length) {
        uint32_t code_point;
        size_t length = utf8_decode(rest, &code_point);
        end = length ? mempcpy(end, rest.start, length) : stpcpy(end, replacement);
        length += !length;
        rest = (struct span){rest.start + length, rest.length - length};
    }
    return json_stringn(mended, (size_t)(end - mended));
}

json_t *json_of_cell(enum cell_type type, union cell cell)
{
    if (!cell_is_known(type, cell))
        return json_null();
    if (type == CELL_TEXT)
        return json_of_text(cell.text);
    if (type == CELL_INSTANT_MS)
        return json_string(format_instant(cell.integer).text);
    if (cell_type_is_real(type))
        return isfinite(cell.real) ? json_real(cell.real) : json_null();
    return json_integer(cell.integer);
}

json_t *json_of_row(const struct column *const columns[], size_t column_count,
                    const union cell cells[])
{
    json_t *row = json_object();
    for (size_t i = 0; row && i < column_count; i++) {
        /* A name can hold a user's tag. */
        json_t *name = json_of_text(columns[i]->name);
        json_t *value = json_of_cell(columns[i]->type, cells[i]);
        if (json_object_set_new_nocheck(row, json_string_value(name), value) < 0) {
            json_decref(row);
            row = NULL;
        }
        json_decref(name);
    }
    return row;
}

/* jansson leaves DEL, C1 controls and direction overrides as they are. */
static void print_escaped(struct span json, FILE *out)
{
    const char *unwritten = json.start;
    while (json.length) {
        size_t length = json.start[0] == '\n' ? 1 : plain_character_length(json);
        if (!length) {
            uint32_t code_point = 0xfffd;
            length = utf8_decode(json, &code_point);
            length += !length;
            fwrite(unwritten, 1, (size_t)(json.start - unwritten), out);
            fprintf(out, "\\u%04" PRIx32, code_point);
            unwritten = json.start + length;
        }
        json = (struct span){json.start + length, json.length - length};
    }
    fputs(unwritten, out);
}

int json_print_new(json_t *value, size_t flags, FILE *out, struct error *error)
{
    flags |= JSON_ENCODE_ANY | JSON_REAL_PRECISION(REAL_DIGITS);
    AUTO_FREE char *text = NULL;
    /* json_dumps() overlooks a failed allocation in a key, so the buffer is ours. */
    size_t length = 0;
    for (size_t size = 2048; value && !text; size = length + 1) {
        text = malloc(size);
        length = text ? json_dumpb(value, text, size, flags) : 0;
        if (length < size)
            break;
        free(text);
        text = NULL;
    }
    json_decref(value);
    if (!text || !length)
        return error_no_memory(error);
    text[length] = '\0';
    print_escaped((struct span){text, length}, out);
    return 0;
}

int json_rows_add(struct row_writer *writer, const union cell cells[], struct error *error)
{
    fputs(writer->row_count ? ",\n  " : "[\n  ", writer->out);
    return json_print_new(json_of_row(writer->columns, writer->column_count, cells), 0, writer->out,
                          error);
}

int json_rows_finish(struct row_writer *writer, struct error *error)
{
    (void)error;
    fputs(writer->row_count ? "\n]\n" : "[]\n", writer->out);
    return 0;
}

json_t *json_with_item(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *json_with_member(json_t *object, const char *name, json_t *value)
{
    json_t *valid_name = json_of_text(name);
    int result = json_object_set_new(object, json_string_value(valid_name), value);
    json_decref(valid_name);
    if (result == 0)
        return object;
    json_decref(object);
    return NULL;
}
