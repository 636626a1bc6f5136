/* Statements, transactions, and SQLite's failures in plain words. */
#include "store/connection.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

#include "store/column_sql.h"

static int system_failure(struct store *store, struct error *error)
{
    int code = sqlite3_system_errno(store->db);
    int primary = sqlite3_errcode(store->db) & 0xff;
    if (code == ENOLCK || code == ENOSYS)
        return error_system(error, code, "%s: its file system cannot lock it", store->path);
    /* To callers, ENOENT means that there is no database yet. */
    if (code && code != ENOENT && (primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN))
        return error_system(error, code, "cannot use the database %s", store->path);
    return error_set(error, EIO, "%s: %s", store->path, sqlite3_errmsg(store->db));
}

int sql_failure(struct store *store, struct error *error)
{
    int code = sqlite3_extended_errcode(store->db);
    if (code == SQLITE_READONLY_ROLLBACK)
        return error_set(error, EACCES,
                         "%s: a load was interrupted; someone who may write to the database has "
                         "to run 'jobmon load' first",
                         store->path);
    switch (code == SQLITE_IOERR_NOMEM ? SQLITE_NOMEM : code & 0xff) {
    case SQLITE_NOMEM:
        return error_no_memory(error);
    case SQLITE_BUSY:
        return error_set(error, EBUSY, "%s is still locked by another process after %s; try again",
                         store->path, format_duration(store->lock_timeout_ms).text);
    case SQLITE_READONLY:
        return error_set(error, EACCES, "%s or its folder is read-only for you", store->path);
    case SQLITE_FULL:
        return error_system(error, ENOSPC, "cannot write to %s", store->path);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return error_set(error, EBADMSG,
                         "%s is damaged; restore it, or move it away and load again", store->path);
    default:
        return system_failure(store, error);
    }
}

int sql_prepare_built(struct store *store, sqlite3_str *sql, sqlite3_stmt **statement,
                      struct error *error)
{
    char *text = sqlite3_str_finish(sql);
    if (!text)
        return error_no_memory(error);
    int code = sqlite3_prepare_v2(store->db, text, -1, statement, NULL);
    sqlite3_free(text);
    return code == SQLITE_OK ? 0 : sql_failure(store, error);
}

int sql_run_built(struct store *store, sqlite3_str *sql, struct error *error)
{
    char *text = sqlite3_str_finish(sql);
    if (!text)
        return error_no_memory(error);
    int code = sqlite3_exec(store->db, text, NULL, NULL, NULL);
    sqlite3_free(text);
    return code == SQLITE_OK ? 0 : sql_failure(store, error);
}

static int start_list(struct store *store, sqlite3_stmt **statement, struct error *error,
                      const char *sql, const char *types, va_list arguments)
{
    size_t slot = 0;
    while (store->prepared[slot].sql && store->prepared[slot].sql != sql)
        slot++;
    assert(slot + 1 < STORE_MAX_STATEMENTS);
    if (!store->prepared[slot].statement) {
        int result = sql_prepare_built(store, column_sql_expand(&store->layout, sql),
                                       &store->prepared[slot].statement, error);
        if (result < 0)
            return result;
        store->prepared[slot].sql = sql;
    }
    *statement = store->prepared[slot].statement;
    sqlite3_clear_bindings(*statement);
    int index = sqlite3_bind_parameter_count(*statement) - (int)strlen(types);
    for (; *types; types++) {
        if (*types == 'i')
            column_sql_bind_integer(*statement, ++index, va_arg(arguments, int64_t));
        else
            column_sql_bind_text(*statement, ++index, va_arg(arguments, const char *));
    }
    return 0;
}

int sql_start(struct store *store, sqlite3_stmt **statement, struct error *error, const char *sql,
              const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    int result = start_list(store, statement, error, sql, types, arguments);
    va_end(arguments);
    return result;
}

void sql_expect_job(struct store *store, const struct job *job)
{
    struct column_set before = store->layout.filled_columns;
    column_set_add_all(&store->layout.filled_columns, job_known_columns(job));
    if (memcmp(&before, &store->layout.filled_columns, sizeof before) == 0)
        return;
    for (size_t slot = 0; store->prepared[slot].sql; slot++) {
        if (column_sql_takes_job(store->prepared[slot].sql)) {
            sqlite3_finalize(store->prepared[slot].statement);
            store->prepared[slot].statement = NULL;
        }
    }
}

int sql_step(struct store *store, sqlite3_stmt *statement, struct error *error)
{
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        return sql_failure(store, error);
    return code == SQLITE_ROW;
}

int sql_run(struct store *store, int64_t *value, struct error *error, const char *sql,
            const char *types, ...)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    va_list arguments;
    va_start(arguments, types);
    int result = start_list(store, &statement, error, sql, types, arguments);
    va_end(arguments);
    if (result == 0)
        result = sql_step(store, statement, error);
    if (value)
        *value = result > 0 ? sql_integer(statement, 0) : UNKNOWN;
    return result;
}

int64_t sql_integer(sqlite3_stmt *statement, int index)
{
    bool is_integer = sqlite3_column_type(statement, index) == SQLITE_INTEGER;
    return is_integer ? sqlite3_column_int64(statement, index) : UNKNOWN;
}

int sql_begin_reading(struct store *store, struct error *error)
{
    store->has_waited_in_vain = false;
    return sql_run(store, NULL, error, "BEGIN", "");
}

int sql_begin_writing(struct store *store, struct error *error)
{
    store->has_waited_in_vain = false;
    return sql_run(store, NULL, error, "BEGIN IMMEDIATE", "");
}

int sql_end(struct store *store, int result, struct error *error)
{
    int ending = MIN(result, 0);
    if (ending == 0 && store->rows_gained)
        ending = sql_run(store, NULL, error, "UPDATE totals SET jobs = jobs + ?", "i",
                         store->rows_gained);
    if (ending == 0)
        ending = sql_run(store, NULL, error, "COMMIT", "");
    store->rows_gained = 0;
    if (ending < 0 && !sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    return ending < 0 ? ending : result;
}
