/* The database's tables and views, their version, and the way up from an older one. */
#pragma once

#include "store/connection.h"

/* Refuses a file that is not jobmon's, or is a newer jobmon's. */
int schema_check_identity(const char *path, int64_t application_id, int64_t version,
                          struct error *error);

/* Checks the schema. For a writer, creates it or brings it up to date. */
int schema_open(struct store *store, enum store_access access, struct error *error);

/*
 * Creates those that are missing, but for the `skipped` columns, a transaction each. Queries work
 * without them, so they can wait until a first load has put its rows in, which halves their cost.
 */
int schema_add_filter_indexes(struct store *store, struct column_set skipped, struct error *error);

/* Whether a column of `job_rows` or `records` is one that only a later jobmon knows. */
bool schema_is_later_column(const char *name);
