/* What `prune` asks of the database. */
#pragma once

#include "store/store.h"

/* Returns 1 if loading this job's folder would tell the database nothing new, else 0. */
int store_has_loaded(struct store *store, const struct job *job, struct error *error);

/*
 * Removes the rows of finished jobs that ended before the cut-off, with all that was recorded
 * about them; or only counts them. After a failure, `count` says how many are gone.
 */
int store_prune_rows(struct store *store, int64_t cutoff_ms, bool only_count, int64_t *count,
                     struct error *error);
