/* Writes rows of typed cells in a format. Each format is one row of a table in rows.c. */
#pragma once

#include "base/error.h"
#include "model/table.h"
#include "render/terminal.h"

struct row_format;
struct row_writer;

/* For an option's choices. Keep it in step with the table in rows.c. */
#define ROW_FORMAT_NAMES "table|csv|json"

/* In a table, a row that has text in the column of this name stands out. */
#define KILLED_COLUMN "killed"

/* NULL for any other name. */
const struct row_format *row_format_find(const char *name);
/* True for a table: it may round, shorten and leave rows out, and notes may go around it. */
bool row_format_is_for_people(const struct row_format *format);

/* `columns` must outlast the writer. */
int rows_begin(struct row_writer **writer, const struct row_format *format,
               const struct column *const columns[], size_t column_count, FILE *out,
               struct error *error);

/*
 * A table never cuts a number. To fit, it shortens long text in the middle, so that different
 * values stay different, and drops optional columns. Lists are of names, separated by spaces.
 */
struct table_layout {
    const char *optional; /* left out if wholly unknown, or for room: the first goes first */
    const char *whole;    /* text that is never shortened */
    const struct terminal *terminal; /* NULL: that of `out` */
};

/* Optional. Other formats ignore it. What `layout` points to must outlast the writer. */
void rows_set_layout(struct row_writer *writer, const struct table_layout *layout);

/* One cell a column. A table without rows prints nothing. */
int rows_add(struct row_writer *writer, const union cell cells[], struct error *error);
/*
 * Frees the writer, which may be NULL. If `result` is 0 or more it finishes the output and returns
 * how that went; else it returns `result`.
 */
int rows_end(struct row_writer *writer, int result, struct error *error);

/* A cell that is not text, as a table shows it. */
struct label format_cell(enum cell_type type, union cell cell);
/* A header as running text. Its words of three letters are abbreviations. */
struct label format_header(const char *header);
