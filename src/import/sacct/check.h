/* Figures that sacct prints, but that no job can have. */
#pragma once

#include "import/sacct/row.h"

/* Names each, and makes it unknown. `job` is the line of a step's job, or NULL. */
void sacct_forget_impossible(struct sacct_row *row, const struct sacct_row *job,
                             struct problems *problems, int64_t line);
