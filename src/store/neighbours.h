/* Finding the stored records that could share a row with a given one. merge/ then decides. */
#pragma once

#include "store/id_list.h"
#include "store/records.h"

/* Adds to `set` the rows that have one of the record's ids, or its task, within its reach. */
int neighbours_find(struct store *store, const struct record *record, struct id_list *set,
                    struct error *error);

/* Set `depth`, and zero the rest. */
struct neighbourhood {
    enum merge_depth depth;
    struct record_list list;
    struct id_list rows;  /* the set that the stored ones among them are from */
    struct id_list found; /* the set that the latest round of searches turned up */
    struct id_list keys;  /* the set of hashes of what that round has searched for */
    bool is_overfull;     /* it left rows out, to stay within STORE_MAX_RECORDS_PER_JOB */
};

/* Appends the records of a row, unless it has them. */
int neighbourhood_take_row(struct store *store, struct neighbourhood *near, int64_t row_id,
                           struct error *error);

/* Adds the neighbours of its records, then theirs, and so on. */
int neighbourhood_grow(struct store *store, struct neighbourhood *near, struct error *error);

void neighbourhood_free(struct neighbourhood *near);
