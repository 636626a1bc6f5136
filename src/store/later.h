/*
 * Writing to a file that a later jobmon shares. Its columns and values are kept, and a row that
 * this one could not work out in full is marked as stale, for the later one to do again.
 */
#pragma once

#include "store/connection.h"
#include "store/id_list.h"

/* A row of `job_rows` or `records`. */
struct stored_at {
    const char *table;
    int64_t id;
};

/* Copies what only a later jobmon knows, wherever `to` lacks it. */
int later_carry_over(struct store *store, struct stored_at to, struct stored_at from,
                     struct error *error);

int later_mark_stale(struct store *store, int64_t row_id, struct error *error);
int later_unmark_stale(struct store *store, int64_t row_id, struct error *error);

/* Adds to `set` some of the rows that an earlier jobmon worked out, and takes their marks off. */
int later_take_stale(struct store *store, int64_t limit, struct id_list *set, struct error *error);
/* Returns 1 if there are any. It needs no transaction. */
int later_has_stale(struct store *store, struct error *error);
