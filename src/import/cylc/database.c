/* The jobs in a Cylc run's log/db. Cylc defines the tables in cylc/flow/rundb.py. */
#include "import/cylc/database.h"

#include <sqlite3.h>

#include "import/cylc/profile.h"

enum {
    LOCK_WAIT_MS = 10000,
    LONGEST_VALUE_BYTES = 16 * 1024 * 1024,
};

/* Require real tables: an SQL view with one of these names could run for ever. */
static const char check_sql[] = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND "
                                "name IN ('task_jobs', 'task_events') AND rootpage > 0";

/* A reader's lock holds up a running scheduler, so the rows are copied out at once. */
static const char copy_sql[] =
    "BEGIN;"
    "CREATE TEMP TABLE submissions AS SELECT cycle, name, submit_num, time_run, time_run_exit,"
    " run_status, run_signal, job_runner_name, job_id, platform_name, time_submit_exit"
    " FROM main.task_jobs;"
    "CREATE TEMP TABLE profiles AS SELECT cycle, name, submit_num, message FROM main.task_events"
    " WHERE message GLOB '" CYLC_PROFILE_PREFIX "*' ORDER BY rowid;"
    "COMMIT;"
    "CREATE INDEX temp.profiles_by_job ON profiles (cycle, name, submit_num);";

static const char select_sql[] =
    "SELECT s.*, (SELECT message FROM temp.profiles AS p WHERE p.cycle = s.cycle AND"
    " p.name = s.name AND p.submit_num = s.submit_num ORDER BY p.rowid DESC LIMIT 1)"
    " FROM temp.submissions AS s";

static int failure(sqlite3 *database, struct error *error)
{
    int code = sqlite3_errcode(database);
    if (code == SQLITE_NOMEM)
        return error_no_memory(error);
    if (code == SQLITE_ERROR || code == SQLITE_NOTADB)
        return error_set(error, EINVAL, "not a database of Cylc 8: %s", sqlite3_errmsg(database));
    return error_set(error, code == SQLITE_BUSY ? EBUSY : EIO, "%s", sqlite3_errmsg(database));
}

static int copy_rows(sqlite3 *database, struct error *error)
{
    sqlite3_stmt *check = NULL;
    bool answered = sqlite3_prepare_v2(database, check_sql, -1, &check, NULL) == SQLITE_OK &&
                    sqlite3_step(check) == SQLITE_ROW;
    int result = answered ? 0 : failure(database, error);
    if (answered && sqlite3_column_int(check, 0) != 2)
        result =
            error_set(error, EINVAL, "not a database of Cylc: it lacks task_jobs or task_events");
    sqlite3_finalize(check);
    if (result == 0 && sqlite3_exec(database, copy_sql, NULL, NULL, NULL) != SQLITE_OK)
        result = failure(database, error);
    return result;
}

static struct span text_at(sqlite3_stmt *row, int column, bool *lacks_memory)
{
    bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
    const char *text = (const char *)sqlite3_column_text(row, column);
    *lacks_memory |= !text && !is_null && sqlite3_errcode(sqlite3_db_handle(row)) == SQLITE_NOMEM;
    return span_of(text ? text : "");
}

static int64_t integer_at(sqlite3_stmt *row, int column)
{
    bool is_integer = sqlite3_column_type(row, column) == SQLITE_INTEGER;
    return is_integer ? sqlite3_column_int64(row, column) : UNKNOWN;
}

static int deliver_row(sqlite3_stmt *row, const struct cylc_sink *sink, struct error *error)
{
    bool lacks_memory = false;
    struct cylc_submission submission = {
        .cycle = text_at(row, 0, &lacks_memory),
        .name = text_at(row, 1, &lacks_memory),
        .number = integer_at(row, 2),
        .started = text_at(row, 3, &lacks_memory),
        .ended = text_at(row, 4, &lacks_memory),
        .status = integer_at(row, 5),
        .signal = text_at(row, 6, &lacks_memory),
        .runner = text_at(row, 7, &lacks_memory),
        .runner_job_id = text_at(row, 8, &lacks_memory),
        .platform = text_at(row, 9, &lacks_memory),
        .submitted = text_at(row, 10, &lacks_memory),
        .profile = text_at(row, 11, &lacks_memory),
    };
    return lacks_memory ? error_no_memory(error) : sink->take(sink->context, &submission, error);
}

static int deliver_rows(sqlite3 *database, const char *path, const struct cylc_sink *sink,
                        struct error *error)
{
    sqlite3_stmt *rows = NULL;
    int result = 0;
    int code = sqlite3_prepare_v2(database, select_sql, -1, &rows, NULL);
    while (rows && result >= 0 && (code = sqlite3_step(rows)) == SQLITE_ROW)
        result = deliver_row(rows, sink, error);
    if (result >= 0 && code != SQLITE_DONE) {
        result = failure(database, error);
        error_format_prefix(error, "%s", path);
    }
    sqlite3_finalize(rows);
    return MIN(result, 0);
}

int cylc_database_read(const char *path, const struct cylc_sink *sink, struct error *error)
{
    sqlite3 *database = NULL;
    int result;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK) {
        sqlite3_busy_timeout(database, LOCK_WAIT_MS);
        sqlite3_limit(database, SQLITE_LIMIT_LENGTH, LONGEST_VALUE_BYTES);
        result = copy_rows(database, error);
    } else {
        result = failure(database, error);
    }
    result = result < 0 ? error_wrap(error, result, "%s", path)
                        : deliver_rows(database, path, sink, error);
    sqlite3_close(database);
    return result;
}
