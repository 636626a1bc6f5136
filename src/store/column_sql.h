/* The columns of jobs and parts in SQL: their lists, their parameters, and reading them back. */
#pragma once

#include "store/connection.h"

/* All of a job's columns but the derived ones. */
const struct column_set *column_sql_stored(void);

/*
 * Replaces these in a statement. Parameters for a job or a part must be its first.
 *   {columns} {values} {assignments}   a job's stored columns and its tags
 *   {part_columns} {part_values}       a part's
 *   {part_kinds}                       the kinds that this jobmon knows
 *   {recording}                        the columns of `recordings` that format 2 added
 */
sqlite3_str *column_sql_expand(const struct file_layout *layout, const char *template);
/* Whether it has parameters for a job, and so depends on the filled columns. */
bool column_sql_takes_job(const char *template);

/* The column's name, a formula for a derived one, or NULL in SQL for one that the file lacks. */
void column_sql_append(sqlite3_str *sql, const struct file_layout *layout, enum column_id column);
/* The same for each in a set, with a comma after it. */
void column_sql_append_all(sqlite3_str *sql, const struct file_layout *layout,
                           const struct column_set *columns);
/* ('a', 'b') */
void column_sql_append_choices(sqlite3_str *sql, const char *const choices[]);

/* The values must last until the statement has run. UNKNOWN and empty text are NULL. */
void column_sql_bind_job(sqlite3_stmt *statement, const struct file_layout *layout,
                         const struct job *job);
void column_sql_bind_part(sqlite3_stmt *statement, const struct part *part);
void column_sql_bind_integer(sqlite3_stmt *statement, int index, int64_t value);
void column_sql_bind_text(sqlite3_stmt *statement, int index, const char *text);

/*
 * Sets these columns of `job` from the cells that begin at `index`, and with `with_tags` its tags
 * from the next. A value of the wrong type, or one that no job can have, is unknown. Returns 1 if a
 * value was one that only a later jobmon knows, else 0 or -ENOMEM.
 */
int column_sql_read_job(sqlite3_stmt *statement, int index, const struct column_set *columns,
                        bool with_tags, struct job *job);
/* Likewise, from {part_columns}. */
int column_sql_read_part(sqlite3_stmt *statement, struct part *part);
