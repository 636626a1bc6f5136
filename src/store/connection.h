/* Inside the store: the SQLite connection, its statements and its transactions. */
#pragma once

#include <sqlite3.h>

#include "store/store.h"

enum {
    STORE_MAX_STATEMENTS = 64
};

/* How the file differs from what this jobmon would create. Only a reader meets missing columns. */
struct file_layout {
    int version;
    struct column_set missing_columns;
    bool missing_part_columns[PART_COLUMN_COUNT];
    bool has_later_columns; /* that only a later jobmon knows */
    /* Those that any job written so far knew. Writes leave the rest NULL without a parameter. */
    struct column_set filled_columns;
    bool is_for_view; /* other programs read that, and they lack jobmon's SQL functions */
};

struct store {
    sqlite3 *db;
    char *path;
    int64_t lock_timeout_ms;
    int64_t waiting_since_ms;
    bool has_waited_in_vain; /* in this transaction */
    int64_t rows_gained;     /* in this transaction */
    struct file_layout layout;
    const struct family_rules *families; /* or NULL */
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[STORE_MAX_STATEMENTS];
};

#define AUTO_RESET __attribute__((cleanup(reset_statement)))
#define AUTO_FINALIZE __attribute__((cleanup(finalize_statement)))

static inline void reset_statement(sqlite3_stmt **statement)
{
    sqlite3_reset(*statement);
}

static inline void finalize_statement(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

/* Puts SQLite's latest failure into words, and returns the errno that fits. */
int sql_failure(struct store *store, struct error *error);

/* Both consume `sql`. The caller finalizes the statement. */
int sql_prepare_built(struct store *store, sqlite3_str *sql, sqlite3_stmt **statement,
                      struct error *error);
int sql_run_built(struct store *store, sqlite3_str *sql, struct error *error);

/*
 * Gives the statement for a constant `sql`, prepared once; the caller resets it. A name in braces
 * stands for a list that column_sql.c makes from the tables of the model.
 * The arguments fill the statement's last parameters, a letter of `types` each: i for an int64_t
 * and t for text. UNKNOWN and empty text are NULL.
 */
int sql_start(struct store *store, sqlite3_stmt **statement, struct error *error, const char *sql,
              const char *types, ...);

/* Call it before starting a statement that writes this job. */
void sql_expect_job(struct store *store, const struct job *job);

/* Returns 1 for a row and 0 at the end. */
int sql_step(struct store *store, sqlite3_stmt *statement, struct error *error);

/*
 * Starts a statement and takes one step. `value`, unless NULL, gets the first cell or UNKNOWN.
 * Returns 1 if there was a row.
 */
int sql_run(struct store *store, int64_t *value, struct error *error, const char *sql,
            const char *types, ...);

/* UNKNOWN for anything but an integer. */
int64_t sql_integer(sqlite3_stmt *statement, int index);

/* Pauses until every process that waits for the lock has had a try. */
void sql_give_way(void);

int sql_begin_reading(struct store *store, struct error *error);
int sql_begin_writing(struct store *store, struct error *error);
/* Commits, or rolls back if `result` is negative. Returns `result`, or the commit's failure. */
int sql_end(struct store *store, int result, struct error *error);
