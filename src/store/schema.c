/*
 * The schema. `job_rows` holds what users see, and `records` what each source said, so that a row
 * can be worked out afresh. An import that joined nothing is its own record, and is stored once.
 * Both tables get a job's columns from the column table. docs/database.md has the whole picture.
 */
#include "store/schema.h"

#include <string.h>

#include "merge/record.h"
#include "store/job_sql.h"

enum {
    APPLICATION_ID = 0x4a4d4f4e, /* "JMON" */
    SCHEMA_VERSION = 1,
};

/* What the tables that hold jobs have besides a job's columns. */
#define OWN_COLUMNS                                                                            \
    "tags BLOB, is_import INTEGER, is_foreign INTEGER, first_ms INTEGER, last_ms INTEGER, id " \
    "INTEGER PRIMARY KEY"
static const struct {
    const char *name, *own_columns;
} job_tables[] = {
    {"job_rows", OWN_COLUMNS},
    {"records", OWN_COLUMNS ", row_id INTEGER NOT NULL, folder TEXT, fingerprint INTEGER"},
};

/* To reach a cell, SQLite passes all before it. So what totals and advice read comes first. */
#define LEADING_COLUMNS                                                                        \
    "name step scheduler user state started wall_ms cpus cpu_quota cpu_time_ms max_rss_bytes " \
    "memory_limit_bytes oom_kills nodes nodes_seen scope memory_source"

#define SPARSE_INDEX(table, name, column, more) \
    "CREATE INDEX " name " ON " table " (" column more ") WHERE " column " IS NOT NULL;"

// clang-format off
static const char other_objects[] =
    "CREATE INDEX rows_by_id ON job_rows (job_id, step, is_import);"
    "CREATE INDEX rows_by_start ON job_rows (started);"
    SPARSE_INDEX("job_rows", "rows_by_raw_id", "raw_job_id", "")
    SPARSE_INDEX("job_rows", "rows_by_task", "workflow_task", ", workflow")
    "CREATE INDEX records_by_row ON records (row_id);"
    "CREATE INDEX records_by_id ON records (job_id, last_ms, first_ms);"
    SPARSE_INDEX("records", "records_by_raw_id", "raw_job_id", ", last_ms, first_ms")
    SPARSE_INDEX("records", "records_by_task", "workflow_task", ", workflow")
    SPARSE_INDEX("records", "records_by_source", "source_id", ", user")
    SPARSE_INDEX("records", "records_by_folder", "folder", ", fingerprint")
    "CREATE TABLE recordings (record_id INTEGER PRIMARY KEY, end_offset_ms INTEGER,"
    " snapshot TEXT, series BLOB);"
    "CREATE TABLE job_tags (row_id INTEGER, key TEXT, value TEXT, PRIMARY KEY (row_id, key))"
    " WITHOUT ROWID;"
    "CREATE TABLE totals (jobs INTEGER NOT NULL);"
    "INSERT INTO totals VALUES (0);";
// clang-format on

static int refuse_newer(const char *path, struct error *error)
{
    return error_set(error, ENOTSUP, "%s was written by a newer jobmon; upgrade to use it", path);
}

int schema_check_identity(const char *path, int64_t application_id, int64_t version,
                          struct error *error)
{
    if (application_id != APPLICATION_ID || version < 1)
        return error_set(error, EINVAL, "%s is not a jobmon database; name another with --database",
                         path);
    return version > SCHEMA_VERSION ? refuse_newer(path, error) : 0;
}

static void append_definitions(sqlite3_str *sql, job_column_set columns, const char *before,
                               const char *after)
{
    FOR_EACH_COLUMN (column, columns) {
        enum cell_type type = job_column(column)->type;
        const char *number = cell_type_is_real(type) ? "REAL" : "INTEGER";
        sqlite3_str_appendf(sql, "%s%s %s%s", before, job_column(column)->name,
                            type == CELL_TEXT ? "TEXT" : number, after);
    }
}

static void append_view(sqlite3_str *sql)
{
    sqlite3_str_appendall(sql, "DROP VIEW IF EXISTS jobs; CREATE VIEW jobs AS SELECT");
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        const char *name = job_column(column)->name;
        if (!job_column_is_public(column))
            continue;
        if (job_column(column)->type == CELL_INSTANT_MS)
            sqlite3_str_appendf(
                sql, "\n strftime('%%Y-%%m-%%dT%%H:%%M:%%SZ', %s / 1000, 'unixepoch')", name);
        else
            sqlite3_str_appendf(sql, "\n %s", job_sql_expression(column, 0));
        sqlite3_str_appendf(sql, " AS %s,", name);
    }
    sqlite3_str_appendall(sql, "\n id AS row_id FROM job_rows;");
}

static void append_creation(sqlite3_str *sql)
{
    job_column_set leading = job_columns_named(LEADING_COLUMNS);
    sqlite3_str_appendf(sql, "PRAGMA application_id = %d;", APPLICATION_ID);
    for (size_t table = 0; table < ARRAY_LENGTH(job_tables); table++) {
        sqlite3_str_appendf(sql, "CREATE TABLE %s (", job_tables[table].name);
        append_definitions(sql, leading, "", ", ");
        append_definitions(sql, job_sql_stored_columns() & ~leading, "", ", ");
        sqlite3_str_appendf(sql, "%s);", job_tables[table].own_columns);
    }
    sqlite3_str_appendall(sql, other_objects);
}

static void append_additions(sqlite3_str *sql, job_column_set missing)
{
    for (size_t table = 0; table < ARRAY_LENGTH(job_tables); table++) {
        char command[64];
        TEXT_FORMAT(command, "ALTER TABLE %s ADD COLUMN ", job_tables[table].name);
        append_definitions(sql, missing, command, ";");
    }
}

static bool is_own_column(const char *name)
{
    struct span definition;
    for (struct span rest = span_of(OWN_COLUMNS); span_split(&rest, ',', &definition);) {
        definition = span_trim(definition);
        if (span_skip_prefix(&definition, name) && span_skip_prefix(&definition, " "))
            return true;
    }
    return false;
}

/* A column that we do not know marks a newer jobmon: rewriting a row would drop its value. */
static int find_missing_columns(struct store *store, struct error *error)
{
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->db, "SELECT * FROM job_rows", -1, &statement, NULL) != SQLITE_OK)
        return sql_failure(store, error);
    store->missing_columns = job_sql_stored_columns();
    for (int index = 0; index < sqlite3_column_count(statement); index++) {
        const char *name = sqlite3_column_name(statement, index);
        if (!name)
            return error_no_memory(error);
        int column = job_column_find(span_of(name));
        if (column >= 0)
            store->missing_columns &= ~(UINT64_C(1) << column);
        else if (!is_own_column(name))
            return refuse_newer(store->path, error);
    }
    return 0;
}

/* Returns the version, which is 0 for an empty file. */
static int inspect(struct store *store, struct error *error)
{
    int64_t has_objects = 0;
    int64_t application_id = 0;
    int64_t version = 0;
    /* Reading the catalogue also makes SQLite notice what another process has just changed. */
    int result = sql_run(store, &has_objects, error, "SELECT 1 FROM sqlite_master", "");
    if (result <= 0)
        return result;
    if ((result = sql_run(store, &application_id, error, "PRAGMA application_id", "")) < 0 ||
        (result = sql_run(store, &version, error, "PRAGMA user_version", "")) < 0 ||
        (result = schema_check_identity(store->path, application_id, version, error)) < 0 ||
        (result = find_missing_columns(store, error)) < 0)
        return result;
    return (int)version;
}

static bool is_current(const struct store *store, int version)
{
    return version == SCHEMA_VERSION && !store->missing_columns;
}

/* Looks again, now under the write lock: another loader may have done it meanwhile. */
static int migrate(struct store *store, struct error *error)
{
    int version = inspect(store, error);
    if (version < 0 || is_current(store, version))
        return version;
    sqlite3_str *sql = sqlite3_str_new(NULL);
    if (version == 0)
        append_creation(sql);
    else
        append_additions(sql, store->missing_columns);
    append_view(sql);
    sqlite3_str_appendf(sql, "PRAGMA user_version = %d;", SCHEMA_VERSION);
    store->missing_columns = 0;
    return sql_run_built(store, sql, error);
}

int schema_open(struct store *store, enum store_access access, struct error *error)
{
    int result = sql_begin_reading(store, error);
    if (result == 0)
        result = sql_end(store, inspect(store, error), error);
    if (result == 0 && access == STORE_READ)
        return error_set(error, ENOENT, "the database %s is empty", store->path);
    if (result < 0 || access == STORE_READ || is_current(store, result))
        return MIN(result, 0);
    result = sql_begin_writing(store, error);
    if (result == 0)
        result = sql_end(store, migrate(store, error), error);
    return MIN(result, 0);
}
