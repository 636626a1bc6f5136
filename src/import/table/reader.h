/* The reader of delimited tables: it finds the header, and cuts each row into cells. */
#pragma once

#include "import/table/layout.h"

struct table_row {
    const struct layout *layout;
    const struct cells *cells; /* there may be more or fewer than the layout has columns */
    int64_t line;
};

/* A negative result ends the reading. */
typedef int table_row_taker(void *context, const struct table_row *row, struct error *error);

/* Passes on each row but blank ones and repeated headers. Returns 0 or a negative errno. */
int table_read(struct input *input, const struct table_format *format, table_row_taker *take,
               void *context, struct error *error);

/* Says that the row is left out, since it has the wrong number of cells. */
void table_report_cell_count(struct problems *problems, const struct table_row *row);
