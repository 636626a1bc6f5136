/* Reading and writing single rows and records. The caller has begun a transaction. */
#pragma once

#include "merge/record.h"
#include "store/connection.h"
#include "store/id_list.h"

/* Zeroed, it is empty. */
struct record_list {
    struct record **records;
    size_t count, capacity;
};

#define AUTO_RECORD_LIST __attribute__((cleanup(record_list_free)))
void record_list_free(struct record_list *list);

/* Appends the records that a row is made from. */
int tables_read_records(struct store *store, int64_t row_id, struct record_list *list,
                        struct error *error);

/* The stored record of the same monitor and user as `job`. Returns 1 if there is one. */
int tables_find_monitor(struct store *store, const struct job *job, struct record *stored,
                        struct error *error);

/*
 * These add to `set` the rows that may hold a partner for a record of that user: by either of their
 * ids within `reach`, or by the job's task. An empty id or task finds nothing.
 */
int tables_find_by_id(struct store *store, const char *user, const char *id, struct time_span reach,
                      struct id_list *set, struct error *error);
int tables_find_by_task(struct store *store, const struct job *job, struct id_list *set,
                        struct error *error);

/* Writes the row that `records` make. A *row_id of 0 asks for a new one. */
int tables_write_row(struct store *store, const struct job *row, struct record *const *records,
                     size_t count, int64_t *row_id, struct error *error);

/* Adds the record, and sets its id; or updates the one that has its id. */
int tables_write_record(struct store *store, struct record *record, struct error *error);

/* Leaves the row's records alone. */
int tables_delete_row(struct store *store, int64_t row_id, struct error *error);
