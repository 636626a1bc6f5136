/* sacct's default output: columns of fixed width under a rule of dashes. */
#pragma once

#include "base/error.h"
#include "base/line_reader.h"

/* Whether this line is such a rule. */
bool sacct_is_rule(struct span line);

/*
 * Rewrites the header and the rest of `lines` with delimiters, in a buffer that the caller frees.
 * Lines keep their numbers. Returns the length. If any value is cut off it refuses the whole.
 */
ssize_t sacct_delimit(struct span header, struct span rule, struct line_reader *lines,
                      const char *name, char **text, struct error *error);
