/* How a table is laid out, as its header shows, and cutting its lines into cells. */
#pragma once

#include "import/sacct/column.h"

enum {
    SACCT_MOST_COLUMNS = 256,
    SACCT_MOST_CELLS = 1024,
    SACCT_LONGEST_LINE = SMALLER_TO_FUZZ(1024 * 1024, 2048),
};

struct sacct_layout {
    char delimiter[16];
    size_t delimiter_length;
    char padding;   /* what a spreadsheet or an editor added to the end of each line, or 0 */
    bool is_quoted; /* as in CSV; else quotes count only around a cell that needs them */
    bool is_spaced; /* spaces surround the delimiters */
    size_t count;
    size_t named_count; /* without the empty ones at the end, as --parsable prints one */
    size_t id_column;
    bool has_only_raw_id;                                   /* JobIDRaw stands in for JobID */
    const struct sacct_column *columns[SACCT_MOST_COLUMNS]; /* NULL for an unknown one */
};

struct sacct_cells {
    size_t count;
    bool has_open_quote; /* the last quoted cell goes on in the next line */
    struct span cells[SACCT_MOST_CELLS];
    bool was_quoted[SACCT_MOST_CELLS];
    char unquoted[2 * SACCT_LONGEST_LINE];
};

/* False, with `layout` as it was, unless the line names JobID or JobIDRaw. `cells` is scratch. */
bool sacct_layout_read(struct sacct_layout *layout, struct span line, struct sacct_cells *cells);

/* The last cell takes the rest of a line that has too many. */
void sacct_split(const struct sacct_layout *layout, struct span line, struct sacct_cells *cells);

/* Whether a cell of this column may hold the delimiter unquoted. */
bool sacct_may_hold_delimiter(const struct sacct_layout *layout, size_t column);
