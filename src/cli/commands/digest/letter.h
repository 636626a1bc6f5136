/* One user's text in a digest. */
#pragma once

#include "analysis/advice/history.h"
#include "cli/commands/digest/troubles.h"

/*
 * Takes one user's sorted troubles. Prints nothing if none is notable. Returns 0 or -ENOMEM, and
 * leaves other errors on the stream.
 */
int letter_print(const struct trouble *troubles, size_t count, const struct advice_history *history,
                 FILE *out);
