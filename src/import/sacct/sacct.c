/* Imports the output of Slurm's sacct: finds the header, and passes each line on. */
#include "import/sacct/sacct.h"

#include <fcntl.h>
#include <string.h>

#include "import/sacct/fixed.h"
#include "import/sacct/line.h"
#include "import/sacct/window.h"

enum {
    MOST_LINES_BEFORE_HEADER = 50,
    MOST_JOINED_LINES = 200,
};

struct import {
    struct problems problems;
    struct line_reader lines;
    char *converted;      /* fixed-width input, with delimiters */
    struct span put_back; /* a line that was read too early; its start is NULL if there is none */
    struct sacct_window *window;
    struct sacct_layout layout;
    struct midnights midnights;
    struct sacct_cells cells;
    char joined[SACCT_LONGEST_LINE];
};

/* Returns 1, 0 at the end, or a negative errno. */
static int next_line(struct import *import, struct span *line)
{
    if (import->put_back.start) {
        *line = import->put_back;
        import->put_back.start = NULL;
        return 1;
    }
    int result;
    while ((result = line_reader_next(&import->lines, line)) == -E2BIG && import->layout.count)
        problems_add(&import->problems, import->lines.line_number,
                     "the line is longer than 1 MiB, and is left out");
    return result;
}

static int reopen_with_delimiters(struct import *import, struct span header, struct span rule,
                                  struct error *error)
{
    ssize_t length = sacct_delimit(header, rule, &import->lines, import->problems.path,
                                   &import->converted, error);
    if (length < 0)
        return (int)length;
    struct byte_source source = {-1, {import->converted, (size_t)length}};
    line_reader_free(&import->lines);
    if (line_reader_open(&import->lines, source, SACCT_LONGEST_LINE) < 0)
        return error_no_memory(error);
    return 0;
}

/* Names with runs of spaces between them are a fixed-width header. Its dashes come next. */
static bool is_delimited_header(struct import *import, struct span line)
{
    struct sacct_layout layout;
    if (!sacct_layout_read(&layout, line, &import->cells))
        return false;
    bool has_runs_of_spaces = memmem(line.start, line.length, "  ", 2);
    if (has_runs_of_spaces && (layout.delimiter[0] == ' ' || layout.count == 1))
        return false;
    import->layout = layout;
    return true;
}

/* Titles and blank lines may come before it. */
static int find_header(struct import *import, struct error *error)
{
    struct span before = {import->joined, 0};
    struct span line;
    int filled_lines = 0;
    int result = 0;
    while (filled_lines < MOST_LINES_BEFORE_HEADER && (result = next_line(import, &line)) > 0) {
        if (is_delimited_header(import, line))
            return 0;
        if (!import->converted && sacct_is_rule(line) &&
            memmem(before.start, before.length, "JobID", 5)) {
            result = reopen_with_delimiters(import, before, line, error);
            if (result < 0)
                return result;
            continue;
        }
        filled_lines += span_trim(line).length > 0;
        memcpy(import->joined, line.start, line.length);
        before.length = line.length;
    }
    if (result < 0 && result != -E2BIG)
        return error_system(error, result, "%s", import->problems.path);
    return error_set(error, EINVAL, "%s: %s; export the history with: " SACCT_COMMAND,
                     import->problems.path,
                     filled_lines || result ? "no header line names JobID" : "it is empty");
}

static bool is_complete(const struct import *import)
{
    return import->cells.count >= import->layout.named_count && !import->cells.has_open_quote;
}

static bool ends_in_free_text(const struct import *import)
{
    const struct sacct_column *column =
        import->layout.columns[MIN(import->cells.count, import->layout.count) - 1];
    return import->cells.has_open_quote || (column && column->content == HOLDS_ANYTHING);
}

/* A name or a comment may hold line breaks. A line that has all its cells starts a new row. */
static int join_following_lines(struct import *import, struct span first)
{
    struct span joined = {import->joined, first.length};
    memcpy(import->joined, first.start, first.length);
    for (int count = 1; count < MOST_JOINED_LINES; count++) {
        struct span line;
        int result = next_line(import, &line);
        if (result < 0)
            return result;
        if (result > 0)
            sacct_split(&import->layout, line, &import->cells);
        bool stands_alone = result == 0 || import->cells.count >= import->layout.named_count ||
                            joined.length + line.length >= sizeof import->joined;
        if (result > 0 && stands_alone)
            import->put_back = line;
        if (!stands_alone) {
            import->joined[joined.length++] = '\n';
            memcpy(import->joined + joined.length, line.start, line.length);
            joined.length += line.length;
        }
        sacct_split(&import->layout, joined, &import->cells);
        if (stands_alone || is_complete(import) || !ends_in_free_text(import))
            break;
    }
    return 0;
}

static bool has_digit(struct span line)
{
    for (size_t i = 0; i < line.length; i++) {
        if (line.start[i] >= '0' && line.start[i] <= '9')
            return true;
    }
    return false;
}

/* Blank rows, and the header again where exports were joined. Every job's id has a digit. */
static bool is_blank_or_header(struct import *import, struct span line)
{
    if (has_digit(line))
        return false;
    for (size_t i = 0; i < line.length; i++) {
        char byte = line.start[i];
        if (!strchr(" \t,;\"-\x1a", byte) && !strchr(import->layout.delimiter, byte))
            return is_delimited_header(import, line);
    }
    return true;
}

static int read_line(struct import *import, struct span text, struct error *error)
{
    struct sacct_line line = {&import->layout, &import->cells, &import->midnights,
                              &import->problems, import->lines.line_number};
    sacct_split(&import->layout, text, &import->cells);
    if (!is_complete(import) && ends_in_free_text(import)) {
        int result = join_following_lines(import, text);
        if (result < 0)
            return error_system(error, result, "%s", import->problems.path);
    }
    struct sacct_row row;
    if (!sacct_line_read(&line, &row))
        return 0;
    if (row.is_rounded)
        problems_remark(&import->problems, REMARK_ROUNDED, line.number,
                        "values have lost digits, as in a spreadsheet or with --units; they are "
                        "loaded as rounded");
    return sacct_window_add(import->window, &row, line.number, error);
}

static int read_all(struct import *import, struct byte_source source, struct error *error)
{
    int result = line_reader_open(&import->lines, source, SACCT_LONGEST_LINE);
    if (result < 0)
        return error_system(error, result, "%s", import->problems.path);
    result = find_header(import, error);
    if (result < 0)
        return result;
    struct span line;
    while ((result = next_line(import, &line)) > 0) {
        result = is_blank_or_header(import, line) ? 0 : read_line(import, line, error);
        if (result < 0)
            return result;
    }
    if (result < 0)
        return error_system(error, result, "%s", import->problems.path);
    result = sacct_window_flush(import->window, error);
    return result < 0 ? result : problems_finish(&import->problems);
}

int sacct_read(struct byte_source source, const char *name, const struct job_sink *sink,
               const struct warner *warner, struct error *error)
{
    AUTO_FREE struct import *import = calloc(1, sizeof *import);
    if (!import)
        return error_no_memory(error);
    import->problems = (struct problems){.path = name, .warner = warner};
    import->window = sacct_window_new(sink, &import->problems);
    int result = import->window ? read_all(import, source, error) : error_no_memory(error);
    sacct_window_free(import->window);
    line_reader_free(&import->lines);
    free(import->converted);
    return result;
}

int sacct_read_file(const char *path, const struct job_sink *sink, const struct warner *warner,
                    struct error *error)
{
    if (strcmp(path, "-") == 0)
        return sacct_read((struct byte_source){STDIN_FILENO}, "stdin", sink, warner, error);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_system(error, errno, "%s", path);
    return sacct_read((struct byte_source){fd}, path, sink, warner, error);
}
