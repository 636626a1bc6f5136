/* What `prune` asks of the database. */
#pragma once

#include "store/store.h"

/* Returns 1 if the database has all that was read from a folder, else 0. Thins its series. */
int store_holds_folder(struct store *store, struct job_detail *detail, struct error *error);

/*
 * Removes the rows of finished jobs that ended before the cut-off, with all that was recorded
 * about them; or only counts them. After a failure, `count` says how many are gone.
 */
int store_prune_rows(struct store *store, int64_t cutoff_ms, bool only_count, int64_t *count,
                     struct error *error);
