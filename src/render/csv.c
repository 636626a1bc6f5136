/* Rows as CSV: RFC 4180 with LF line ends, always valid UTF-8. */
#include <string.h>

#include "base/clock.h"
#include "render/row_format.h"

/*
 * Spreadsheets run a cell that starts like a formula, quoted or not, so it gets an apostrophe in
 * front. So does such a cell that has apostrophes already, which lets a reader undo this exactly.
 */
static bool needs_apostrophe(const char *text)
{
    char first = text[strspn(text, "' \n")];
    return first && strchr("=+-@\t\r", first);
}

static void put_text(const char *text, FILE *out)
{
    /* Spreadsheets in some countries split at semicolons. */
    bool is_quoted = !*text || strpbrk(text, ",;\"\t\r\n");
    if (is_quoted)
        putc_unlocked('"', out);
    if (needs_apostrophe(text))
        putc_unlocked('\'', out);
    for (struct span rest = span_of(text); rest.length;) {
        char first = rest.start[0];
        bool is_space = first == '\t' || first == '\r' || first == '\n';
        size_t length = is_space ? 1 : plain_character_length(rest);
        if (first == '"')
            putc_unlocked('"', out);
        for (size_t i = 0; i < length; i++)
            putc_unlocked(rest.start[i], out);
        if (!length)
            fprintf(out, "\\x%02x", (unsigned char)first);
        length += !length;
        rest = (struct span){rest.start + length, rest.length - length};
    }
    if (is_quoted)
        putc_unlocked('"', out);
}

static void put_integer(int64_t value, FILE *out)
{
    char digits[20];
    if (value < 0)
        putc_unlocked('-', out);
    fwrite_unlocked(digits, 1, text_put_digits(digits, (uint64_t)llabs(value)), out);
}

static void put_cell(enum cell_type type, union cell cell, FILE *out)
{
    if (type == CELL_TEXT)
        put_text(cell.text, out);
    else if (type == CELL_INSTANT_MS)
        fputs(format_instant(cell.integer).text, out);
    else if (!cell_type_is_real(type))
        put_integer(cell.integer, out);
    else if (isfinite(cell.real))
        fprintf(out, "%.*g", REAL_DIGITS, cell.real);
}

static void put_header(const struct row_writer *writer)
{
    for (size_t i = 0; i < writer->column_count; i++) {
        put_text(writer->columns[i]->name, writer->out);
        putc_unlocked(i + 1 < writer->column_count ? ',' : '\n', writer->out);
    }
}

int csv_rows_add(struct row_writer *writer, const union cell cells[], struct error *error)
{
    (void)error;
    if (!writer->row_count)
        put_header(writer);
    for (size_t i = 0; i < writer->column_count; i++) {
        if (cell_is_known(writer->columns[i]->type, cells[i]))
            put_cell(writer->columns[i]->type, cells[i], writer->out);
        putc_unlocked(i + 1 < writer->column_count ? ',' : '\n', writer->out);
    }
    return 0;
}

int csv_rows_finish(struct row_writer *writer, struct error *error)
{
    (void)error;
    if (!writer->row_count)
        put_header(writer);
    return 0;
}
