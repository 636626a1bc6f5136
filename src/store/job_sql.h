/* A job's columns in SQL: their lists, their parameters, and reading them back. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"
#include "model/job_column.h"

/* All but the derived ones. */
job_column_set job_sql_stored_columns(void);

/* The stored columns that it takes to know those in `columns`. */
job_column_set job_sql_inputs(job_column_set columns);

/* The column's name, a formula for a derived one, or NULL in SQL for one that is `missing`. */
const char *job_sql_expression(size_t column, job_column_set missing);

/* Appends the stored ones among `columns`, each with a comma after it. */
void job_sql_append_columns(sqlite3_str *sql, job_column_set columns, job_column_set missing);
/* The parameters for all of them and the tags. They must be the statement's first. */
void job_sql_append_parameters(sqlite3_str *sql);

/* The values must last until the statement has run. UNKNOWN and empty text are NULL. */
void job_sql_bind(sqlite3_stmt *statement, const struct job *job);
void job_sql_bind_integer(sqlite3_stmt *statement, int index, int64_t value);
void job_sql_bind_text(sqlite3_stmt *statement, int index, const char *text);

/* The SQLite type that a sound cell of this type has. */
int job_sql_stored_type(enum cell_type type);

/*
 * Fills `job` from all stored columns and the tags, which begin at cell `index`. A value of the
 * wrong type, or one that no job can have, is unknown.
 */
int job_sql_read(sqlite3_stmt *statement, int index, struct job *job, struct error *error);
/* Replaces `tags` with as many as are sound. */
void job_sql_read_tags(struct span packed, struct tags *tags);
