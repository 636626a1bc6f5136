/* How `compare` prints its result, and what the result means for a gate. */
#pragma once

#include "analysis/compare/comparison.h"
#include "render/rows.h"

/* `labels` say how each side was chosen. */
int comparison_print(const struct comparison *comparison, const char *const labels[SIDE_COUNT],
                     const struct row_format *format, struct error *error);

/* Says on stderr what fails a gate at `allowed`, and what is in doubt. Returns the exit status. */
int comparison_gate(const struct comparison *comparison, double allowed);
