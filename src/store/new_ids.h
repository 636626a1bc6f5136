/*
 * A first load knows every id in the database, since it wrote them all. That spares it the searches
 * for each job's neighbours, until anything else is written.
 */
#pragma once

#include "store/connection.h"

/* Zeroed, it has not looked at the database yet. */
struct new_ids {
    uint64_t *seen; /* a Bloom filter; NULL if the database may have other ids */
    int64_t data_version;
    bool has_looked;
};

/* Call it at the start of each transaction. Returns 0 or a negative errno. */
int new_ids_check(struct new_ids *ids, struct store *store, struct error *error);

/* Notes the job's ids. True only if no record can have any of its keys. */
bool new_ids_take(struct new_ids *ids, const struct job *job);

/* From now on no id counts as new. */
void new_ids_free(struct new_ids *ids);
