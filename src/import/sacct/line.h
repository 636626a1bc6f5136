/* From the cells of a line to a row, also where a cell holds the delimiter or is cut off. */
#pragma once

#include "import/sacct/column.h"
#include "import/table/reader.h"

/* What is kept from line to line. All but `problems` begins as zeros. */
struct sacct_reading {
    struct problems *problems;
    struct midnights midnights;
    /* In fixed-width output: the latest job's id, or nothing if that was cut off. */
    char job_id[SACCT_ID_SIZE];
};

/* Reports each cell that it cannot read. False if the line gives no row. */
bool sacct_line_read(struct sacct_reading *reading, const struct table_row *cells,
                     struct sacct_row *row);
