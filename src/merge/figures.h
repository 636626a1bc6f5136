/* Which source each figure of a row comes from. docs/database.md has the rules as a table. */
#pragma once

#include "merge/record.h"

/*
 * Adds the figures of the imports, the batch system's first, to those that `row` has: the
 * monitors', or the first import's. It settles the scope, and says whether an import's CPU time now
 * stands.
 */
bool take_imported_figures(struct job *row, const struct job imports[], size_t count);
