/* Named spans of time, as lines of text under a chart in the terminal. */
#pragma once

#include "render/parts/marks.h"

/* Prints a line for each lane, on the time axis that chart_print() gives `series`. */
void lanes_print(const struct terminal *terminal, const char *label, const struct marks *marks,
                 const struct series *series, FILE *out);
