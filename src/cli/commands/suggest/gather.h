/* Reads from the database what advice is made from. */
#pragma once

#include "analysis/advice/history.h"
#include "store/store.h"

/* Fills and finishes `history`, whose keys are set. `store` may be NULL. Free it in any case. */
int advice_gather(struct store *store, const struct job_filter *filter,
                  struct advice_history *history, struct error *error);
