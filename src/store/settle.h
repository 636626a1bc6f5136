/* Working rows out afresh, after their records have changed. */
#pragma once

#include "store/connection.h"
#include "store/id_list.h"

/*
 * Takes a set of rows, within a write transaction. Rows around them may merge with them or part
 * from them. Returns the number of jobs with too many records, each of which `warner` has heard of.
 */
int settle_rows(struct store *store, const struct id_list *changed, const struct warner *warner,
                struct error *error);
