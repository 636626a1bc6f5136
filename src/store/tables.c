/* The statements on single rows and records. */
#include "store/tables.h"

#include "store/job_sql.h"

void record_list_free(struct record_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->records[i]);
    free(list->records);
    *list = (struct record_list){0};
}

/* The statement gives id, row_id, is_import, is_foreign and {columns}. */
static int read_record(sqlite3_stmt *statement, struct record *record, struct error *error)
{
    int result = job_sql_read(statement, 4, &record->job, error);
    record->id = sqlite3_column_int64(statement, 0);
    record->job.row_id = sqlite3_column_int64(statement, 1);
    record->is_import = sqlite3_column_int(statement, 2);
    record->is_foreign = sqlite3_column_int(statement, 3);
    record->group = 0;
    return result;
}

int tables_read_records(struct store *store, int64_t row_id, struct record_list *list,
                        struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(
        store, &statement, error,
        "SELECT id, row_id, is_import, is_foreign, {columns} FROM records WHERE row_id = ?1"
        " UNION ALL SELECT 0, id, 1, 0, {columns} FROM job_rows WHERE id = ?1 AND is_import",
        "i", row_id);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        if (ARRAY_RESERVE(list->records, list->capacity, list->count + 1) < 0)
            return error_no_memory(error);
        struct record *record = malloc(sizeof *record);
        if (!record)
            return error_no_memory(error);
        list->records[list->count++] = record;
        result = read_record(statement, record, error);
    }
    return result;
}

int tables_find_monitor(struct store *store, const struct job *job, struct record *stored,
                        struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(store, &statement, error,
                           "SELECT id, row_id, is_import, is_foreign, {columns} FROM records"
                           " WHERE source_id = ? AND user IS ?",
                           "tt", job->source_id, job->user);
    if (result < 0 || (result = sql_step(store, statement, error)) <= 0)
        return result;
    result = read_record(statement, stored, error);
    return result < 0 ? result : 1;
}

static int add_found_rows(struct store *store, sqlite3_stmt *statement, struct id_list *set,
                          struct error *error)
{
    int result;
    while ((result = sql_step(store, statement, error)) > 0) {
        if (id_set_add(set, sqlite3_column_int64(statement, 0)) < 0)
            return error_no_memory(error);
    }
    return result;
}

/*
 * A row that is an import is searched itself, and any other through its records, since those may
 * have keys that the row does not show. A record that cannot merge has no reach.
 */
#define ROWS_WHERE(key)                                                            \
    "SELECT id FROM job_rows WHERE " key " AND step IS NULL AND is_import = 1"     \
    " UNION ALL SELECT row_id FROM records WHERE " key " AND first_ms IS NOT NULL" \
    " AND (NOT is_foreign OR ifnull(user = ?1, 1))"
#define IN_REACH " AND last_ms >= ?3 AND first_ms <= ?4"

int tables_find_by_id(struct store *store, const char *user, const char *id, struct time_span reach,
                      struct id_list *set, struct error *error)
{
    static const char sql[] =
        ROWS_WHERE("job_id = ?2" IN_REACH) " UNION ALL " ROWS_WHERE("raw_job_id = ?2" IN_REACH);
    if (!id[0])
        return 0;
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result =
        sql_start(store, &statement, error, sql, "ttii", user, id, reach.first_ms, reach.last_ms);
    return result < 0 ? result : add_found_rows(store, statement, set, error);
}

int tables_find_by_task(struct store *store, const struct job *job, struct id_list *set,
                        struct error *error)
{
    if (!job->workflow_task[0])
        return 0;
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(store, &statement, error,
                           ROWS_WHERE("workflow_task = ?2 AND workflow IS ?3 AND attempt = ?4"),
                           "ttti", job->user, job->workflow_task, job->workflow, job->attempt);
    return result < 0 ? result : add_found_rows(store, statement, set, error);
}

static int delete_tags(struct store *store, int64_t row_id, struct error *error)
{
    return sql_run(store, NULL, error, "DELETE FROM job_tags WHERE row_id = ?", "i", row_id);
}

static int write_tags(struct store *store, int64_t row_id, const struct tags *tags,
                      struct error *error)
{
    int result = 0;
    for (struct tag tag = {0}; result == 0 && tags_next(tags, &tag);)
        result = sql_run(store, NULL, error, "REPLACE INTO job_tags VALUES (?, ?, ifnull(?, ''))",
                         "itt", row_id, tag.key, tag.value);
    return result;
}

static int64_t id_or_null(int64_t id)
{
    return id ? id : UNKNOWN;
}

int tables_write_row(struct store *store, const struct job *row, struct record *const *records,
                     size_t count, int64_t *row_id, struct error *error)
{
    struct time_span reach = record_reach(records[0]);
    bool is_foreign = false;
    for (size_t i = 0; i < count; i++) {
        reach = span_union(reach, record_reach(records[i]));
        is_foreign |= records[i]->is_foreign;
    }
    int result = *row_id ? delete_tags(store, *row_id, error) : 0;
    AUTO_RESET sqlite3_stmt *statement = NULL;
    if (result == 0)
        result = sql_start(
            store, &statement, error,
            "REPLACE INTO job_rows ({columns}, id, is_import, is_foreign, first_ms, last_ms)"
            " VALUES ({values}, ?, ?, ?, ?, ?)",
            "iiiii", id_or_null(*row_id), (int64_t)(count == 1 && records[0]->is_import),
            (int64_t)is_foreign, reach.first_ms, reach.last_ms);
    if (result < 0)
        return result;
    job_sql_bind(statement, row);
    if ((result = sql_step(store, statement, error)) < 0)
        return result;
    store->rows_gained += !*row_id;
    *row_id = sqlite3_last_insert_rowid(store->db);
    return write_tags(store, *row_id, &row->tags, error);
}

int tables_write_record(struct store *store, struct record *record, struct error *error)
{
    static const char insert[] =
        "INSERT INTO records ({columns}, row_id, is_import, is_foreign, first_ms, last_ms, id)"
        " VALUES ({values}, ?, ?, ?, ?, ?, ?)";
    static const char update[] =
        "UPDATE records SET ({columns}, row_id, is_import, is_foreign, first_ms, last_ms)"
        " = ({values}, ?, ?, ?, ?, ?) WHERE id = ?";
    struct time_span reach = {UNKNOWN, UNKNOWN};
    if (record_can_merge(record))
        reach = record_reach(record);
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result =
        sql_start(store, &statement, error, record->id ? update : insert, "iiiiii",
                  record->job.row_id, (int64_t)record->is_import, (int64_t)record->is_foreign,
                  reach.first_ms, reach.last_ms, id_or_null(record->id));
    if (result < 0)
        return result;
    job_sql_bind(statement, &record->job);
    result = sql_step(store, statement, error);
    if (result == 0 && !record->id)
        record->id = sqlite3_last_insert_rowid(store->db);
    return result;
}

int tables_delete_row(struct store *store, int64_t row_id, struct error *error)
{
    int result = sql_run(store, NULL, error, "DELETE FROM job_rows WHERE id = ?", "i", row_id);
    if (result < 0)
        return result;
    store->rows_gained -= sqlite3_changes(store->db);
    return delete_tags(store, row_id, error);
}
