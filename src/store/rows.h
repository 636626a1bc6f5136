/* Writes the rows that users see, with their tags and parts, in the caller's transaction. */
#pragma once

#include "merge/record.h"
#include "store/connection.h"

/* Writes the row that a group of records makes. A *row_id of 0 asks for a new one. */
int row_write(struct store *store, struct record *const *records, size_t count, int64_t *row_id,
              struct error *error);

/* Leaves the row's records alone. */
int row_delete(struct store *store, int64_t row_id, struct error *error);
int row_delete_with_records(struct store *store, int64_t row_id, struct error *error);
