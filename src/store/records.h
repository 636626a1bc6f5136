/* Reading and writing records and their recordings. The caller has begun a transaction. */
#pragma once

#include "merge/merge.h"
#include "store/connection.h"

/* Appends a row's records, with as much of their recordings as `depth` needs. */
int records_read_row(struct store *store, int64_t row_id, enum merge_depth depth,
                     struct record_list *list, struct error *error);

/* The stored record of the same monitor and user as `job`, without its recording. 1 if found. */
int records_find_monitor(struct store *store, const struct job *job, struct record *stored,
                         struct error *error);

/* Fills the record's empty recording. */
int records_read_recording(struct store *store, struct record *record, enum merge_depth depth,
                           struct error *error);

/* Adds the record, and sets its id; or updates the one that has its id. Not its recording. */
int records_write(struct store *store, struct record *record, struct error *error);
int records_write_recording(struct store *store, const struct record *record, struct error *error);

/* With its recording. */
int records_delete(struct store *store, int64_t id, struct error *error);
