/* Cells as lines of text. */
#include "model/field_line.h"

enum {
    MILLION = 1000000
};

size_t field_line_max_bytes(const struct field *field)
{
    size_t value_bytes = NUMBER_MAX_BYTES;
    if (field_is_free_text(field))
        value_bytes = ESCAPE_MAX_BYTES * (size_t)field->size;
    for (size_t i = 1; field->choices && field->choices[i]; i++)
        value_bytes = MAX(value_bytes, strlen(field->choices[i]));
    return strlen(field->column.name) + value_bytes + strlen(" \n");
}

char *field_line_put_number(char *at, const char *name, int64_t value)
{
    if (value < 0)
        return at;
    at = stpcpy(at, name);
    *at++ = ' ';
    at += text_put_digits(at, (uint64_t)value);
    *at++ = '\n';
    return at;
}

/* With six decimals. */
static char *put_real(char *at, const char *name, double value)
{
    if (!(value >= 0 && value < 1e9))
        return at;
    int64_t millionths = (int64_t)(value * MILLION + 0.5);
    char *point = field_line_put_number(at, name, millionths / MILLION) - 1;
    at = point + text_put_digits(point, (uint64_t)(MILLION + millionths % MILLION));
    *point = '.';
    *at++ = '\n';
    return at;
}

char *field_line_escape(char *at, struct span text, char also)
{
    static const char hex[] = "0123456789ABCDEF";
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.start[i];
        if (byte < ' ' || byte == '%' || byte == 0x7f || text.start[i] == also)
            at = mempcpy(at, (char[]){'%', hex[byte >> 4], hex[byte & 15]}, ESCAPE_MAX_BYTES);
        else
            *at++ = text.start[i];
    }
    return at;
}

char *field_line_put(char *at, const struct field *field, const void *holder)
{
    const struct column *column = &field->column;
    union cell cell = field_get(field, holder);
    if (cell_type_is_real(column->type))
        return put_real(at, column->name, cell.real);
    if (column->type != CELL_TEXT)
        return field_line_put_number(at, column->name, cell.integer);
    if (!cell.text)
        return at;
    at = field_line_escape(stpcpy(stpcpy(at, column->name), " "), span_of(cell.text), '\n');
    *at++ = '\n';
    return at;
}

static int hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

bool field_line_unescape(struct span text, char *buffer, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; i < text.length; i++) {
        int byte = (unsigned char)text.start[i];
        if (byte == '%') {
            if (i + 2 >= text.length || hex_digit(text.start[i + 1]) < 0 ||
                hex_digit(text.start[i + 2]) < 0)
                return false;
            byte = hex_digit(text.start[i + 1]) * 16 + hex_digit(text.start[i + 2]);
            i += 2;
        }
        if (!byte || used + 1 == size)
            return false;
        buffer[used++] = (char)byte;
    }
    buffer[used] = '\0';
    return true;
}

bool field_line_parse(enum cell_type type, struct span text, char *buffer, size_t size,
                      union cell *cell)
{
    if (type == CELL_TEXT) {
        cell->text = buffer;
        return field_line_unescape(text, buffer, size);
    }
    if (cell_type_is_real(type))
        return parse_decimal(text, &cell->real) == 0;
    /* The bound keeps every later sum of these in range. */
    return parse_count(text, &cell->integer) == 0 && cell->integer <= INT64_MAX / 1024;
}
