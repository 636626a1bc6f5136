/* The statements on `records` and `recordings`. */
#include "store/records.h"

#include "merge/match.h"
#include "merge/steps.h"
#include "store/column_sql.h"
#include "store/store.h"

enum {
    /* The header and two points, with room for a later jobmon's metrics. */
    SERIES_START_BYTES = 2 * (SERIES_HEADER_MAX_BYTES + 2 * SERIES_POINT_MAX_BYTES),
    TEXT_MAX_BYTES = 256 * 1024,
};

/* The statement gives id, row_id, is_import, is_foreign and {columns}. */
static int read_record(sqlite3_stmt *statement, struct record *record, struct error *error)
{
    record_reset(record, sqlite3_column_int(statement, 2));
    int result = column_sql_read_job(statement, 4, column_sql_stored(), true, &record->job);
    if (result < 0)
        return error_no_memory(error);
    record->id = sqlite3_column_int64(statement, 0);
    record->job.row_id = sqlite3_column_int64(statement, 1);
    record->is_foreign = sqlite3_column_int(statement, 3);
    record->has_unknown = result;
    record_normalise(record);
    return 0;
}

/* Leaves *copy NULL unless the cell has that type. Returns the length, or -ENOMEM. */
static ssize_t copy_cell(sqlite3_stmt *statement, int index, int type, char **copy)
{
    if (sqlite3_column_type(statement, index) != type)
        return 0;
    const void *bytes = sqlite3_column_blob(statement, index);
    size_t length = MIN((size_t)sqlite3_column_bytes(statement, index), TEXT_MAX_BYTES);
    if (!length)
        return sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM ? -ENOMEM : 0;
    if (!bytes || !(*copy = malloc(length + 1)))
        return -ENOMEM;
    *(char *)mempcpy(*copy, bytes, length) = '\0';
    return (ssize_t)length;
}

int records_read_recording(struct store *store, struct record *record, enum merge_depth depth,
                           struct error *error)
{
    struct recording *recording = &record->recording;
    bool reads_all = depth == MERGE_EVERYTHING;
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result =
        sql_start(store, &statement, error,
                  "SELECT substr(series, 1, ?), end_offset_ms, snapshot, {recording}"
                  " FROM recordings WHERE record_id = ?",
                  "ii", (int64_t)(reads_all ? TEXT_MAX_BYTES : SERIES_START_BYTES), record->id);
    if (result < 0 || (result = sql_step(store, statement, error)) <= 0)
        return result;
    ssize_t length = copy_cell(statement, 0, SQLITE_BLOB, &recording->series);
    recording->series_bytes = (size_t)MAX(length, 0);
    recording->end_offset_ms = sql_integer(statement, 1);
    recording->is_whole = sql_integer(statement, 3) == 1;
    if (length < 0 || copy_cell(statement, 4, SQLITE_TEXT, &recording->parts) < 0 ||
        (reads_all && (copy_cell(statement, 2, SQLITE_TEXT, &recording->snapshot) < 0 ||
                       copy_cell(statement, 5, SQLITE_TEXT, &recording->log) < 0)))
        return error_no_memory(error);
    return 0;
}

/* An import that is stored as a row only has its steps among the row's parts. */
static int read_steps_of_row(struct store *store, struct record *record, struct error *error)
{
    struct part_list steps = {0};
    int result = store->layout.version == 1
                     ? 0
                     : store_read_parts(store, record->job.row_id, PART_STEP, &steps, error);
    if (result == 0 && steps.count && !(record->recording.parts = steps_pack(&steps)))
        result = error_no_memory(error);
    parts_free(&steps);
    return result;
}

int records_read_row(struct store *store, int64_t row_id, enum merge_depth depth,
                     struct record_list *list, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(
        store, &statement, error,
        "SELECT id, row_id, is_import, is_foreign, {columns} FROM records WHERE row_id = ?1"
        " UNION ALL SELECT 0, id, 1, 0, {columns} FROM job_rows WHERE id = ?1 AND is_import",
        "i", row_id);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        struct record *record = record_list_add(list);
        result = record ? read_record(statement, record, error) : error_no_memory(error);
        if (result == 0)
            result = record->id ? records_read_recording(store, record, depth, error)
                                : read_steps_of_row(store, record, error);
    }
    return result;
}

int records_find_monitor(struct store *store, const struct job *job, struct record *stored,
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

int records_write(struct store *store, struct record *record, struct error *error)
{
    static const char insert[] =
        "INSERT INTO records ({columns}, row_id, is_import, is_foreign, first_ms, last_ms, id)"
        " VALUES ({values}, ?, ?, ?, ?, ?, ?)";
    static const char update[] = "UPDATE records SET {assignments}, row_id = ?, is_import = ?,"
                                 " is_foreign = ?, first_ms = ?, last_ms = ? WHERE id = ?";
    /* Searches never find a record without a reach. */
    struct period reach = {UNKNOWN, UNKNOWN};
    if (record_can_merge(record))
        reach = record_reach(record);
    sql_expect_job(store, &record->job);
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result =
        sql_start(store, &statement, error, record->id ? update : insert, "iiiiii",
                  record->job.row_id, (int64_t)record->is_import, (int64_t)record->is_foreign,
                  reach.first_ms, reach.last_ms, record->id ? record->id : UNKNOWN);
    if (result < 0)
        return result;
    column_sql_bind_job(statement, &store->layout, &record->job);
    result = sql_step(store, statement, error);
    if (result == 0 && !record->id)
        record->id = sqlite3_last_insert_rowid(store->db);
    return result;
}

int records_delete(struct store *store, int64_t id, struct error *error)
{
    int result = sql_run(store, NULL, error, "DELETE FROM recordings WHERE record_id = ?", "i", id);
    return result < 0 ? result
                      : sql_run(store, NULL, error, "DELETE FROM records WHERE id = ?", "i", id);
}

int records_write_recording(struct store *store, const struct record *record, struct error *error)
{
    const struct recording *recording = &record->recording;
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result =
        sql_start(store, &statement, error,
                  "INSERT INTO recordings (series, end_offset_ms, snapshot, {recording}, record_id)"
                  " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (record_id) DO UPDATE"
                  " SET (series, end_offset_ms, snapshot, {recording}) = (?1, ?2, ?3, ?4, ?5, ?6)",
                  "ititti", recording->end_offset_ms, recording->snapshot,
                  (int64_t)recording->is_whole, recording->parts, recording->log, record->id);
    if (result < 0)
        return result;
    sqlite3_bind_blob(statement, 1, recording->series, (int)recording->series_bytes, SQLITE_STATIC);
    return sql_step(store, statement, error);
}
