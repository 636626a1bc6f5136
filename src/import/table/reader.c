/* The reader of delimited tables. */
#include "import/table/reader.h"

#include <string.h>

enum {
    MOST_JOINED_LINES = 200,
};

struct table {
    struct input *input;
    const struct table_format *format;
    struct span put_back; /* a line that was read too early; its start is NULL if there is none */
    struct layout layout;
    struct cells cells;
    char joined[LONGEST_INPUT_LINE];
};

/* Returns 1, 0 at the end, or a negative errno. */
static int next_line(struct table *table, struct span *line, struct error *error)
{
    if (!table->put_back.start)
        return input_next_line(table->input, line, error);
    *line = table->put_back;
    table->put_back.start = NULL;
    return 1;
}

/* Names with runs of spaces between them are a fixed-width header. Its dashes come next. */
static bool is_delimited_header(struct table *table, struct span line)
{
    struct layout layout;
    if (!layout_from_header(&layout, table->format, line, &table->cells))
        return false;
    bool has_runs_of_spaces = memmem(line.start, line.length, "  ", 2);
    if (has_runs_of_spaces && (layout.delimiter[0] == ' ' || layout.count == 1))
        return false;
    table->layout = layout;
    return true;
}

static bool has_digit(struct span line)
{
    for (size_t i = 0; i < line.length; i++) {
        if (line.start[i] >= '0' && line.start[i] <= '9')
            return true;
    }
    return false;
}

static int refuse(const struct table *table, bool is_empty, struct error *error)
{
    const struct table_column *key = table->format->columns;
    const char *path = table->input->problems.path;
    while (!key->is_key)
        key++;
    if (is_empty)
        return error_set(error, EINVAL, "%s: it is empty; %s", path, table->format->remedy);
    if (table->format->header && !table->input->header)
        return error_set(error, EINVAL, "%s: no line has the usual columns; %s", path,
                         table->format->remedy);
    if (table->input->header)
        return error_set(
            error, EINVAL,
            "%s: --header must name each column, '%s' among them, with commas between; "
            "the file's lines need a delimiter such as |; or %s",
            path, key->name, table->format->remedy);
    return error_set(
        error, EINVAL,
        "%s: no header line has the column '%s'; name the columns with --header, or %s", path,
        key->name, table->format->remedy);
}

/* Titles and blank lines may come before it. */
static int find_header(struct table *table, struct error *error)
{
    const char *names = table->input->header ? table->input->header : table->format->header;
    struct span before = {table->joined, 0};
    struct span line;
    int filled_lines = 0;
    int result = 0;
    while (filled_lines < MOST_TITLE_LINES &&
           (result = line_reader_next(&table->input->lines, &line)) > 0) {
        if (is_delimited_header(table, line) ||
            layout_from_rule(&table->layout, table->format, before, line, &table->cells))
            return 0;
        if (names && has_digit(line) &&
            layout_from_names(&table->layout, table->format, names, line, &table->cells)) {
            table->put_back = line;
            return 0;
        }
        filled_lines += span_trim(line).length > 0;
        memcpy(table->joined, line.start, line.length);
        before.length = line.length;
    }
    if (result < 0 && result != -E2BIG)
        return input_failed(table->input, result, error);
    return refuse(table, !filled_lines && !result, error);
}

static bool is_complete(const struct table *table)
{
    return table->cells.count >= table->layout.named_count && !table->cells.has_open_quote;
}

static bool ends_in_free_text(const struct table *table)
{
    const struct table_column *column =
        table->layout.columns[MIN(table->cells.count, table->layout.count) - 1];
    return table->cells.has_open_quote ||
           (column && column->content == HOLDS_ANYTHING && table->layout.delimiter_length);
}

/* A name or a comment may hold line breaks. A line that has all its cells starts a new row. */
static int join_following_lines(struct table *table, struct span first, struct error *error)
{
    struct span joined = {table->joined, first.length};
    memcpy(table->joined, first.start, first.length);
    for (int count = 1; count < MOST_JOINED_LINES; count++) {
        struct span line;
        int result = next_line(table, &line, error);
        if (result < 0)
            return result;
        if (result > 0)
            layout_split(&table->layout, line, &table->cells);
        bool stands_alone = result == 0 || table->cells.count >= table->layout.named_count ||
                            joined.length + line.length >= sizeof table->joined;
        if (result > 0 && stands_alone)
            table->put_back = line;
        if (!stands_alone) {
            table->joined[joined.length++] = '\n';
            memcpy(table->joined + joined.length, line.start, line.length);
            joined.length += line.length;
        }
        layout_split(&table->layout, joined, &table->cells);
        if (stands_alone || is_complete(table) || !ends_in_free_text(table))
            break;
    }
    return 0;
}

/* Blank rows, comments, and the header again where files were joined. Every job has a digit. */
static bool is_no_row(struct table *table, struct span line)
{
    bool is_comment =
        line.length && line.start[0] == '#' &&
        !memmem(line.start, line.length, table->layout.delimiter, table->layout.delimiter_length);
    if (is_comment || (table->format->header && line.length && line.start[0] == '#'))
        return true;
    if (has_digit(line))
        return false;
    for (size_t i = 0; i < line.length; i++) {
        char byte = line.start[i];
        if (strchr(" \t,;\"-\x1a", byte) || strchr(table->layout.delimiter, byte))
            continue;
        return is_delimited_header(table, line) ||
               (!table->layout.delimiter_length &&
                layout_from_header(&(struct layout){0}, table->format, line, &table->cells));
    }
    return true;
}

int table_read(struct input *input, const struct table_format *format, table_row_taker *take,
               void *context, struct error *error)
{
    AUTO_FREE struct table *table = calloc(1, sizeof *table);
    if (!table)
        return error_no_memory(error);
    table->input = input;
    table->format = format;
    struct span line;
    int result = find_header(table, error);
    while (result >= 0 && (result = next_line(table, &line, error)) > 0) {
        if (is_no_row(table, line))
            continue;
        struct table_row row = {&table->layout, &table->cells, input->lines.line_number};
        layout_split(&table->layout, line, &table->cells);
        if (!is_complete(table) && ends_in_free_text(table))
            result = join_following_lines(table, line, error);
        if (result >= 0)
            result = take(context, &row, error);
    }
    return result;
}

void table_report_cell_count(struct problems *problems, const struct table_row *row)
{
    problems_add(problems, row->line, "expected %zu cells, not %zu; the line is left out",
                 row->layout->named_count, row->cells->count);
}
