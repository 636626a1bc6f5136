/* How a table is laid out, as its header shows, and cutting its lines into cells. */
#pragma once

#include "import/input.h"
#include "import/table/column.h"

enum {
    TABLE_MOST_COLUMNS = 256,
    TABLE_MOST_CELLS = 1024,
};

struct layout {
    char delimiter[16]; /* empty for columns of fixed width */
    size_t delimiter_length;
    char padding;   /* what a spreadsheet or an editor added to the end of each line, or 0 */
    bool is_quoted; /* as in CSV; else quotes count only around a cell that needs them */
    bool is_spaced; /* spaces surround the delimiters */
    size_t count;
    size_t named_count; /* without the empty ones at the end, as sacct --parsable prints one */
    size_t key_column;  /* of those that the header names, the format's first */
    const struct table_column *columns[TABLE_MOST_COLUMNS]; /* NULL for an unknown one */
    size_t widths[TABLE_MOST_COLUMNS];
};

struct cells {
    size_t count;
    bool has_open_quote; /* the last quoted cell goes on in the next line */
    struct span cells[TABLE_MOST_CELLS];
    bool was_quoted[TABLE_MOST_CELLS];
    char unquoted[2 * LONGEST_INPUT_LINE];
};

/* These three return false, with `layout` as it was, unless a key is named. `cells` is scratch. */

bool layout_from_header(struct layout *layout, const struct table_format *format, struct span line,
                        struct cells *cells);
/* Columns of fixed width have a rule of dashes under their header. */
bool layout_from_rule(struct layout *layout, const struct table_format *format, struct span header,
                      struct span rule, struct cells *cells);
/* For a file with no header: `names` has commas, and one of its lines shows the delimiter. */
bool layout_from_names(struct layout *layout, const struct table_format *format, const char *names,
                       struct span line, struct cells *cells);

/* The last cell takes the rest of a line that has too many. */
void layout_split(const struct layout *layout, struct span line, struct cells *cells);

/* Whether a cell of this column may hold the delimiter unquoted. */
bool layout_may_hold_delimiter(const struct layout *layout, size_t column);

/*
 * Gives a cell for each column, from a line with too many. False unless they are empty ones at the
 * end, or just one column can take the surplus.
 */
bool layout_rejoin(const struct layout *layout, const struct cells *cells, struct span joined[]);

/* sacct ends a value with a plus where it does not fit its width. */
static inline bool layout_cell_is_cut(const struct layout *layout, size_t column, struct span text)
{
    return !layout->delimiter_length && text.length == layout->widths[column] &&
           text.start[text.length - 1] == '+';
}
