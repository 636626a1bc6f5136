/* What can be made of a value that sacct has cut off to fit a fixed width. */
#pragma once

#include "import/sacct/line.h"

/* Gives the row its job and step. False if they cannot be told, and the line is left out. */
bool sacct_read_cut_id(struct sacct_reading *reading, const struct table_row *line,
                       struct sacct_row *row);

/* For any other column. */
void sacct_read_cut_cell(const struct table_column *column, struct span text,
                         struct sacct_row *row);
