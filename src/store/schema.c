/*
 * The schema. `job_rows` and `parts` hold what users see, and `records` what each source said, so
 * that a row can be worked out afresh. An import that joined nothing is its own record, and is
 * stored once. The model's tables give the columns. docs/database.md has the whole picture.
 */
#include "store/schema.h"

#include "store/column_sql.h"

enum {
    APPLICATION_ID = 0x4a4d4f4e, /* "JMON" */
    /* Raise it only for a change that earlier releases cannot work with. New columns are none. */
    SCHEMA_VERSION = 2,
};

/* What the tables that hold jobs have besides a job's columns. */
#define ROW_COLUMNS                                                                            \
    "tags BLOB, is_import INTEGER, is_foreign INTEGER, first_ms INTEGER, last_ms INTEGER, id " \
    "INTEGER PRIMARY KEY"
#define RECORD_COLUMNS ROW_COLUMNS ", row_id INTEGER NOT NULL, folder TEXT, fingerprint INTEGER"
static const struct {
    const char *name, *own_columns;
} job_tables[] = {{"job_rows", ROW_COLUMNS}, {"records", RECORD_COLUMNS}};

#define SPARSE_INDEX(table, name, column, more) \
    "CREATE INDEX " name " ON " table " (" column more ") WHERE " column " IS NOT NULL;"

/* From each version to the next. A new file, whose job tables exist by then, takes them all. */
// clang-format off
static const char *const migrations[SCHEMA_VERSION] = {
    "CREATE INDEX rows_by_start ON job_rows (started);"
    "CREATE INDEX records_by_row ON records (row_id);"
    "CREATE INDEX records_by_id ON records (job_id, last_ms, first_ms);"
    SPARSE_INDEX("records", "records_by_raw_id", "raw_job_id", ", last_ms, first_ms")
    SPARSE_INDEX("records", "records_by_source", "source_id", ", user")
    SPARSE_INDEX("records", "records_by_folder", "folder", ", fingerprint")
    "CREATE TABLE recordings (record_id INTEGER PRIMARY KEY, end_offset_ms INTEGER,"
    " snapshot TEXT, series BLOB);"
    "CREATE TABLE job_tags (row_id INTEGER, key TEXT, value TEXT, PRIMARY KEY (row_id, key))"
    " WITHOUT ROWID;"
    "CREATE TABLE totals (jobs INTEGER NOT NULL);"
    "INSERT INTO totals VALUES (0);",

    /* An id can come back thousands of times, so each search by id is also one by time. */
    "DROP INDEX IF EXISTS rows_by_id; DROP INDEX IF EXISTS rows_by_raw_id;"
    "DROP INDEX IF EXISTS rows_by_task; DROP INDEX IF EXISTS records_by_task;"
    "CREATE INDEX rows_by_id ON job_rows (job_id, step, last_ms);"
    SPARSE_INDEX("job_rows", "rows_by_raw_id", "raw_job_id", ", step, last_ms")
    SPARSE_INDEX("job_rows", "rows_by_task", "workflow_task", ", workflow, step, last_ms")
    SPARSE_INDEX("records", "records_by_task", "workflow_task", ", workflow, last_ms")
    "ALTER TABLE recordings ADD COLUMN is_whole INTEGER;"
    "ALTER TABLE recordings ADD COLUMN parts TEXT;"
    "ALTER TABLE recordings ADD COLUMN log TEXT;"
    "CREATE TABLE parts (row_id INTEGER NOT NULL);"
    "CREATE INDEX parts_by_row ON parts (row_id);"
    "CREATE TABLE stale_rows (row_id INTEGER PRIMARY KEY, known_names INTEGER NOT NULL);"
    /* Format 1 merged by other rules, and had neither parts nor array_id. */
    "INSERT INTO stale_rows SELECT id, 0 FROM job_rows"
    " WHERE NOT is_import OR array_index IS NOT NULL;",
};
// clang-format on

int schema_check_identity(const char *path, int64_t application_id, int64_t version,
                          struct error *error)
{
    if (application_id != APPLICATION_ID || version < 1)
        return error_set(error, EINVAL, "%s is not a jobmon database; name another with --database",
                         path);
    if (version > SCHEMA_VERSION)
        return error_set(error, ENOTSUP, "%s was written by a newer jobmon; upgrade to use it",
                         path);
    return 0;
}

static void append_definition(sqlite3_str *sql, const struct column *column)
{
    const char *number = cell_type_is_real(column->type) ? "REAL" : "INTEGER";
    sqlite3_str_appendf(sql, "[%s] %s", column->name, column->type == CELL_TEXT ? "TEXT" : number);
}

/* To reach a cell, SQLite passes all before it. So the hot columns come first. */
static void append_job_table(sqlite3_str *sql, size_t table)
{
    sqlite3_str_appendf(sql, "CREATE TABLE %s (", job_tables[table].name);
    for (int is_hot = 1; is_hot >= 0; is_hot--) {
        FOR_EACH_COLUMN (column, *column_sql_stored()) {
            if (job_columns[column].is_hot != is_hot)
                continue;
            append_definition(sql, job_column(column));
            sqlite3_str_appendall(sql, ", ");
        }
    }
    sqlite3_str_appendf(sql, "%s);", job_tables[table].own_columns);
}

static void append_addition(sqlite3_str *sql, const char *table, const struct column *column)
{
    sqlite3_str_appendf(sql, "ALTER TABLE %s ADD COLUMN ", table);
    append_definition(sql, column);
    sqlite3_str_appendall(sql, ";");
}

static void append_views(sqlite3_str *sql)
{
    static const struct file_layout complete = {SCHEMA_VERSION, .is_for_view = true};
    sqlite3_str_appendall(sql, "DROP VIEW IF EXISTS jobs; CREATE VIEW jobs AS SELECT");
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        bool is_instant = job_column(column)->type == CELL_INSTANT_MS;
        if (!job_column_is_public(column))
            continue;
        sqlite3_str_appendf(sql, "%s\n %s", column ? "," : "",
                            is_instant ? "strftime('%Y-%m-%dT%H:%M:%SZ', " : "");
        column_sql_append(sql, &complete, column);
        sqlite3_str_appendf(sql, "%s AS [%s]", is_instant ? " / 1000, 'unixepoch')" : "",
                            job_column(column)->name);
        /* Format 1 ended there, and no column may move. */
        if (column == COLUMN_oom_kills)
            sqlite3_str_appendall(sql, ",\n id AS row_id");
    }
    sqlite3_str_appendall(sql,
                          "\n FROM job_rows;"
                          "DROP VIEW IF EXISTS job_parts; CREATE VIEW job_parts AS SELECT row_id");
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++)
        sqlite3_str_appendf(sql, ", [%s]", part_columns[i].field.column.name);
    sqlite3_str_appendall(sql, " FROM parts;");
}

static void append_upgrade(sqlite3_str *sql, const struct file_layout *layout)
{
    sqlite3_str_appendf(sql, "PRAGMA application_id = %d;", APPLICATION_ID);
    for (size_t table = 0; table < ARRAY_LENGTH(job_tables); table++) {
        if (layout->version == 0)
            append_job_table(sql, table);
        FOR_EACH_COLUMN (column, layout->missing_columns)
            append_addition(sql, job_tables[table].name, job_column(column));
    }
    for (int version = layout->version; version < SCHEMA_VERSION; version++)
        sqlite3_str_appendall(sql, migrations[version]);
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++) {
        if (layout->missing_part_columns[i])
            append_addition(sql, "parts", &part_columns[i].field.column);
    }
    append_views(sql);
    /* Format 1 skipped what it did not know in a folder, and still took the folder for read. */
    if (layout->version == 1)
        sqlite3_str_appendall(
            sql, "UPDATE records SET fingerprint = NULL WHERE fingerprint IS NOT NULL;");
    sqlite3_str_appendf(sql, "PRAGMA user_version = %d;", SCHEMA_VERSION);
}

bool schema_is_later_column(const char *name)
{
    struct span definition;
    for (struct span rest = span_of(RECORD_COLUMNS); span_split(&rest, ',', &definition);) {
        definition = span_trim(definition);
        if (span_skip_prefix(&definition, name) && span_skip_prefix(&definition, " "))
            return false;
    }
    return job_column_find(span_of(name)) < 0;
}

static void note_job_column(struct file_layout *layout, const char *name)
{
    int column = job_column_find(span_of(name));
    if (column >= 0)
        column_set_put(&layout->missing_columns, column, false);
    else
        layout->has_later_columns |= schema_is_later_column(name);
}

static void note_part_column(struct file_layout *layout, const char *name)
{
    bool is_ours = strcmp(name, "row_id") == 0;
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++) {
        if (strcmp(name, part_columns[i].field.column.name) == 0) {
            layout->missing_part_columns[i] = false;
            is_ours = true;
        }
    }
    layout->has_later_columns |= !is_ours;
}

static int note_columns(struct store *store, const char *select,
                        void (*note)(struct file_layout *layout, const char *name),
                        struct error *error)
{
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->db, select, -1, &statement, NULL) != SQLITE_OK)
        return sql_failure(store, error);
    for (int index = 0; index < sqlite3_column_count(statement); index++) {
        const char *name = sqlite3_column_name(statement, index);
        if (!name)
            return error_no_memory(error);
        note(&store->layout, name);
    }
    return 0;
}

/* Fills store->layout. An empty file has version 0. */
static int inspect(struct store *store, struct error *error)
{
    struct file_layout *layout = &store->layout;
    int64_t application_id = 0;
    int64_t version = 0;
    *layout = (struct file_layout){0};
    memset(layout->missing_part_columns, true, sizeof layout->missing_part_columns);
    /* Reading the catalogue also makes SQLite notice what another process has just changed. */
    int result = sql_run(store, NULL, error, "SELECT 1 FROM sqlite_master", "");
    if (result <= 0)
        return result;
    if ((result = sql_run(store, &application_id, error, "PRAGMA application_id", "")) < 0 ||
        (result = sql_run(store, &version, error, "PRAGMA user_version", "")) < 0 ||
        (result = schema_check_identity(store->path, application_id, version, error)) < 0)
        return result;
    layout->version = (int)version;
    layout->missing_columns = *column_sql_stored();
    result = note_columns(store, "SELECT * FROM job_rows", note_job_column, error);
    if (result < 0 || version == 1)
        return result;
    return note_columns(store, "SELECT * FROM parts", note_part_column, error);
}

static bool is_current(const struct file_layout *layout)
{
    return layout->version == SCHEMA_VERSION && column_set_is_empty(&layout->missing_columns) &&
           !memchr(layout->missing_part_columns, true, sizeof layout->missing_part_columns);
}

/* Looks again, now under the write lock: another loader may have done it meanwhile. */
static int migrate(struct store *store, struct error *error)
{
    int result = inspect(store, error);
    if (result < 0 || is_current(&store->layout))
        return result;
    sqlite3_str *sql = sqlite3_str_new(NULL);
    append_upgrade(sql, &store->layout);
    result = sql_run_built(store, sql, error);
    return result < 0 ? result : inspect(store, error);
}

int schema_open(struct store *store, enum store_access access, struct error *error)
{
    int result = sql_begin_reading(store, error);
    if (result == 0)
        result = sql_end(store, inspect(store, error), error);
    if (result == 0 && store->layout.version == 0 && access == STORE_READ)
        return error_set(error, ENOENT, "the database %s is empty", store->path);
    if (result < 0 || access == STORE_READ || is_current(&store->layout))
        return result;
    result = sql_begin_writing(store, error);
    return result < 0 ? result : sql_end(store, migrate(store, error), error);
}

int schema_add_filter_indexes(struct store *store, struct column_set skipped, struct error *error)
{
    static const enum column_id columns[] = {COLUMN_user, COLUMN_name, COLUMN_account,
                                             COLUMN_array_id};
    int result = 0;
    for (size_t i = 0; result == 0 && i < ARRAY_LENGTH(columns); i++) {
        const char *name = job_column(columns[i])->name;
        if (column_set_has(&skipped, columns[i]))
            continue;
        sqlite3_str *sql = sqlite3_str_new(NULL);
        sqlite3_str_appendf(sql,
                            "CREATE INDEX IF NOT EXISTS rows_by_%s ON job_rows (%s, started)"
                            " WHERE %s IS NOT NULL",
                            name, name, name);
        result = sql_run_built(store, sql, error);
    }
    return result;
}
