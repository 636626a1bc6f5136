/*
 * A user's database has the site's schema and row ids. The user owns the file, so it has a
 * connection of its own that trusts nothing in it, and never a real journal: SQLite would give that
 * to the file's owner, and would delete whatever file a journal names.
 */
#include "store/user_copy.h"

#include <fcntl.h>
#include <limits.h>

#include "base/file.h"
#include "merge/match.h"
#include "store/connection.h"
#include "store/records.h"
#include "store/rows.h"
#include "store/user_changes.h"

enum {
    /* Read in one transaction, for which other loaders wait. */
    BATCH_ROWS = 1024,
    /* For the user's own queries. */
    LOCK_TIMEOUT_MS = 1000,
};

/*
 * ?1 is a row and ?2 its user. A user chooses the job id in their folder, so a record with no user
 * or another is theirs only if the scheduler, or root, says that the job is.
 */
#define IS_THEIRS                                                                                  \
    "(user IS ?2 OR (NOT is_foreign AND EXISTS (SELECT 1 FROM records WHERE row_id = ?1 AND user " \
    "= ?2 AND NOT is_foreign)))"

static const struct {
    const char *name, *condition;
    bool is_merged; /* from all the row's records */
} tables[] = {
    {"job_rows", "id = ?1", true},
    {"parts", "row_id = ?1 ORDER BY rowid", true},
    {"job_tags", "row_id = ?1", true},
    {"records", "row_id = ?1 AND " IS_THEIRS},
    {"recordings", "record_id IN (SELECT id FROM records WHERE row_id = ?1 AND " IS_THEIRS ")"},
};

struct copy {
    struct store *from, *to;
    const char *user;
    struct id_list rows;
    sqlite3_stmt *reads[ARRAY_LENGTH(tables)], *writes[ARRAY_LENGTH(tables)];
};

static int run(struct store *store, const char *sql, struct error *error)
{
    int code = sqlite3_exec(store->db, sql, NULL, NULL, NULL);
    return code == SQLITE_OK ? 0 : sql_failure(store, error);
}

/* The lock is kept until the file is closed. The caller syncs it. */
static int begin_copy(struct copy *copy, const char *path, bool only_changed, struct error *error)
{
    struct store *to = copy->to = calloc(1, sizeof *to);
    if (!to || !(to->path = strdup(path)))
        return error_no_memory(error);
    to->layout = copy->from->layout;
    to->lock_timeout_ms = LOCK_TIMEOUT_MS;
    if (sqlite3_open_v2(path, &to->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return sql_failure(to, error);
    sqlite3_busy_timeout(to->db, LOCK_TIMEOUT_MS);
    sqlite3_db_config(to->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    int result = run(to,
                     "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;"
                     "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF",
                     error);
    /* This would have kept the journal on. */
    sqlite3_db_config(to->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    if (result == 0)
        result = user_changes_rows(copy->from, copy->user, only_changed, &copy->rows, error);
    return result < 0 ? result : run(to, "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE", error);
}

static void end_copy(struct copy *copy)
{
    for (size_t i = 0; i < ARRAY_LENGTH(tables); i++) {
        sqlite3_finalize(copy->reads[i]);
        sqlite3_finalize(copy->writes[i]);
    }
    id_list_free(&copy->rows);
    store_close(copy->to);
}

static int copy_schema(struct copy *copy, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(
        copy->from, &statement, error,
        "SELECT 'PRAGMA application_id = ' || application_id FROM pragma_application_id"
        " UNION ALL SELECT 'PRAGMA user_version = ' || user_version FROM pragma_user_version"
        " UNION ALL SELECT sql FROM sqlite_master WHERE type != 'trigger' AND sql IS NOT NULL"
        " AND tbl_name NOT GLOB 'user_*' AND tbl_name NOT GLOB 'sqlite_*'",
        "");
    while (result >= 0 && (result = sql_step(copy->from, statement, error)) > 0) {
        const char *sql = (const char *)sqlite3_column_text(statement, 0);
        result = sql ? run(copy->to, sql, error) : error_no_memory(error);
    }
    return result < 0 ? result : run(copy->to, "INSERT INTO totals VALUES (0)", error);
}

/* By the file's own columns, which may include a later jobmon's. One that the copy lacks fails. */
static int prepare_table(struct copy *copy, size_t table, struct error *error)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "SELECT * FROM %s WHERE %s", tables[table].name,
                        tables[table].condition);
    int result = sql_prepare_built(copy->from, sql, &copy->reads[table], error);
    if (result < 0)
        return result;
    int count = sqlite3_column_count(copy->reads[table]);
    sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "REPLACE INTO %s", tables[table].name);
    for (int i = 0; i < count; i++)
        sqlite3_str_appendf(sql, "%s\"%w\"", i ? ", " : " (",
                            sqlite3_column_name(copy->reads[table], i));
    for (int i = 0; i < count; i++)
        sqlite3_str_appendall(sql, i ? ", ?" : ") VALUES (?");
    sqlite3_str_appendall(sql, ")");
    return sql_prepare_built(copy->to, sql, &copy->writes[table], error);
}

static int copy_from_table(struct copy *copy, size_t table, int64_t row_id, struct error *error)
{
    AUTO_RESET sqlite3_stmt *read = copy->reads[table];
    sqlite3_bind_int64(read, 1, row_id);
    if (!tables[table].is_merged)
        sqlite3_bind_text(read, 2, copy->user, -1, SQLITE_STATIC);
    int result;
    while ((result = sql_step(copy->from, read, error)) > 0) {
        AUTO_RESET sqlite3_stmt *write = copy->writes[table];
        for (int i = sqlite3_bind_parameter_count(write); i > 0; i--) {
            if (sqlite3_bind_value(write, i, sqlite3_column_value(read, i - 1)) != SQLITE_OK)
                return error_no_memory(error);
        }
        if ((result = sql_step(copy->to, write, error)) < 0)
            break;
    }
    return result;
}

/* Makes the row from the records that were copied. */
static int merge_again(struct store *to, int64_t row_id, struct error *error)
{
    AUTO_RECORD_LIST struct record_list list = {0};
    int result = records_read_row(to, row_id, MERGE_ROW_AND_PARTS, &list, error);
    if (result < 0 || !list.count)
        return result;
    sort_group(list.records, list.count);
    to->rows_gained++;
    result = sql_run(to, NULL, error, "INSERT INTO job_rows (id) VALUES (?)", "i", row_id);
    return result < 0 ? result : row_write(to, list.records, list.count, &row_id, error);
}

static int copy_row(struct copy *copy, int64_t row_id, struct error *error)
{
    int64_t is_mixed;
    int result = sql_run(copy->from, &is_mixed, error,
                         "SELECT EXISTS (SELECT 1 FROM records WHERE row_id = ?1 AND NOT " IS_THEIRS
                         ") FROM job_rows WHERE id = ?1 AND user = ?2",
                         "it", row_id, copy->user);
    if (result <= 0)
        return result;
    for (size_t table = 0; result >= 0 && table < ARRAY_LENGTH(tables); table++) {
        if (!is_mixed || !tables[table].is_merged)
            result = copy_from_table(copy, table, row_id, error);
    }
    copy->to->rows_gained += !is_mixed;
    return result < 0 || !is_mixed ? result : merge_again(copy->to, row_id, error);
}

/* A row that changes between two batches is noted again, and so is put right next time. */
static int copy_rows(struct copy *copy, struct error *error)
{
    int result = 0;
    for (size_t table = 0; result == 0 && table < ARRAY_LENGTH(tables); table++)
        result = prepare_table(copy, table, error);
    for (size_t done = 0; result == 0 && done < copy->rows.count;) {
        if ((result = sql_begin_reading(copy->from, error)) < 0)
            break;
        for (size_t end = MIN(done + BATCH_ROWS, copy->rows.count); result == 0 && done < end;)
            result = copy_row(copy, copy->rows.ids[done++], error);
        result = sql_end(copy->from, result, error);
    }
    return result < 0 ? result : sql_end(copy->to, 0, error);
}

int user_copy_all(struct store *store, const char *user, const char *path, struct error *error)
{
    struct copy copy = {store, .user = user};
    int result = begin_copy(&copy, path, false, error);
    if (result == 0)
        result = copy_schema(&copy, error);
    if (result == 0)
        result = copy_rows(&copy, error);
    end_copy(&copy);
    return result;
}

/* A reader that finds this, and no writer, takes it for the journal of a load that was killed. */
static int mark_unfinished(const char *journal, struct error *error)
{
    AUTO_CLOSE int fd = open(journal, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int result = fd < 0 ? -errno : file_write_all(fd, "\n", 1);
    return result < 0 ? error_system(error, result, "cannot create %s", journal) : 0;
}

int user_copy_changes(struct store *store, const char *user, const char *path, struct error *error)
{
    struct copy copy = {store, .user = user};
    char journal[PATH_MAX + sizeof "-journal"];
    TEXT_FORMAT(journal, "%s-journal", path);
    int result = begin_copy(&copy, path, true, error);
    if (result == 0)
        result = mark_unfinished(journal, error);
    for (size_t i = 0; result == 0 && i < copy.rows.count; i++)
        result = row_delete_with_records(copy.to, copy.rows.ids[i], error);
    if (result == 0)
        result = copy_rows(&copy, error);
    if (result == 0)
        unlink(journal);
    end_copy(&copy);
    return result;
}
