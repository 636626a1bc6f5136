/*
 * Triggers note the changes, in the transaction that makes them. So none is lost to a killed load,
 * or to a loader that is not root, such as Slurm's completion script.
 */
#include "store/user_changes.h"

#include "store/connection.h"

// clang-format off
#define NOTE(row) \
    " REPLACE INTO user_changes SELECT " row ".user, " row ".id, 0 WHERE " row ".user IS NOT NULL;"

static const char set_up[] =
    "CREATE TABLE user_changes (user TEXT, row_id INTEGER, is_taken INTEGER,"
    " PRIMARY KEY (user, row_id)) WITHOUT ROWID;"
    "CREATE TABLE user_files (user TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;"
    "CREATE TRIGGER user_row_added AFTER INSERT ON job_rows BEGIN" NOTE("new") " END;"
    "CREATE TRIGGER user_row_changed AFTER UPDATE ON job_rows BEGIN" NOTE("old") NOTE("new") " END;"
    "CREATE TRIGGER user_row_removed AFTER DELETE ON job_rows BEGIN" NOTE("old") " END;"
    "INSERT INTO user_files (user) SELECT DISTINCT user FROM job_rows WHERE user IS NOT NULL;";

static const char take[] =
    "INSERT OR IGNORE INTO user_files (user) SELECT DISTINCT user FROM user_changes;"
    "UPDATE user_changes SET is_taken = 1 WHERE NOT is_taken;";
// clang-format on

static int take_changes(struct store *store, struct error *error)
{
    int is_set_up =
        sql_run(store, NULL, error, "SELECT 1 FROM sqlite_master WHERE name = 'user_changes'", "");
    if (is_set_up < 0)
        return is_set_up;
    int code = sqlite3_exec(store->db, is_set_up ? take : set_up, NULL, NULL, NULL);
    return code == SQLITE_OK ? 0 : sql_failure(store, error);
}

int user_changes_take(struct store *store, struct error *error)
{
    int result = sql_begin_writing(store, error);
    return result < 0 ? result : sql_end(store, take_changes(store, error), error);
}

int user_changes_next(struct store *store, struct user_state *user, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(
        store, &statement, error,
        "SELECT user, stamp, EXISTS (SELECT 1 FROM user_changes WHERE user = f.user AND is_taken)"
        " FROM user_files f WHERE user > ifnull(?, '') AND length(CAST(user AS BLOB)) < ?"
        " ORDER BY user LIMIT 1",
        "ti", user->name, (int64_t)sizeof user->name);
    if (result < 0 || (result = sql_step(store, statement, error)) <= 0)
        return result;
    const char *name = (const char *)sqlite3_column_text(statement, 0);
    if (!name)
        return error_no_memory(error);
    TEXT_COPY(user->name, name);
    user->stamp = sql_integer(statement, 1);
    user->has_changes = sqlite3_column_int(statement, 2);
    return 1;
}

int user_changes_rows(struct store *store, const char *user, bool only_changed,
                      struct id_list *rows, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(store, &statement, error,
                           only_changed ? "SELECT row_id FROM user_changes WHERE user = ?"
                                        : "SELECT id FROM job_rows WHERE user = ?",
                           "t", user);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        if (id_list_append(rows, sqlite3_column_int64(statement, 0)) < 0)
            return error_no_memory(error);
    }
    id_list_sort(rows);
    return result;
}

int user_changes_done(struct store *store, const struct user_state *user, struct error *error)
{
    int result = sql_begin_writing(store, error);
    if (result < 0)
        return result;
    result = sql_run(store, NULL, error, "DELETE FROM user_changes WHERE user = ? AND is_taken",
                     "t", user->name);
    if (result == 0)
        result = sql_run(store, NULL, error, "UPDATE user_files SET stamp = ? WHERE user = ?", "it",
                         user->stamp, user->name);
    return sql_end(store, result, error);
}
