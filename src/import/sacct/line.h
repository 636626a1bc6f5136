/* From the cells of a line to a row, also where a cell holds the delimiter. */
#pragma once

#include "import/problems.h"
#include "import/sacct/layout.h"

struct sacct_line {
    const struct sacct_layout *layout;
    const struct sacct_cells *cells;
    struct midnights *midnights;
    struct problems *problems;
    int64_t number;
};

/* Reports each cell that it cannot read. False if the line gives no row. */
bool sacct_line_read(const struct sacct_line *line, struct sacct_row *row);
