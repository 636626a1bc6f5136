/* One job in full: its row, and the series and snapshot of its monitors. */
#include "merge/merge.h"
#include "store/job_sql.h"
#include "store/tables.h"
#include "store/writer.h"

static int read_row(struct store *store, int64_t row_id, struct job *job, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(store, &statement, error, "SELECT {columns} FROM job_rows WHERE id = ?",
                           "i", row_id);
    if (result < 0 || (result = sql_step(store, statement, error)) < 0)
        return result;
    if (result == 0)
        return error_set(error, ESTALE, "the job has just been merged or pruned; ask again");
    result = job_sql_read(statement, 0, job, error);
    job->row_id = row_id;
    return result;
}

/* Fills `series`, on the row's time axis, and the snapshot if `detail` has none yet. */
static int read_recording(struct store *store, const struct record *record, struct series *series,
                          struct job_detail *detail, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result =
        sql_start(store, &statement, error,
                  "SELECT series, snapshot FROM recordings WHERE record_id = ?", "i", record->id);
    if (result < 0 || (result = sql_step(store, statement, error)) <= 0)
        return result;
    if (!detail->snapshot && sqlite3_column_type(statement, 1) == SQLITE_TEXT) {
        const char *text = (const char *)sqlite3_column_text(statement, 1);
        detail->snapshot = text ? strndup(text, STORE_MAX_SNAPSHOT_BYTES) : NULL;
        if (!detail->snapshot)
            return error_no_memory(error);
    }
    if (sqlite3_column_type(statement, 0) != SQLITE_BLOB)
        return 0;
    const void *bytes = sqlite3_column_blob(statement, 0);
    /* A damaged series is a shorter one or none. The row is still worth showing. */
    if (series_decode(series, bytes, (size_t)sqlite3_column_bytes(statement, 0), error) == -ENOMEM)
        return -ENOMEM;
    if (is_known(record->job.started_ms) && is_known(detail->job.started_ms)) {
        int64_t shift_ms = MAX(record->job.started_ms - detail->job.started_ms, 0);
        for (size_t i = 0; i < series->count; i++)
            series->points[i].offset_ms = add_known(series->points[i].offset_ms, shift_ms);
    }
    return 0;
}

static int lay_over(struct series *series, struct series *other, bool is_another_node,
                    struct error *error)
{
    int result = fold_series(series, other, is_another_node);
    series_free(other);
    series_thin(series, 2 * (size_t)STORE_MAX_SERIES_POINTS);
    return result < 0 ? error_no_memory(error) : 0;
}

/* The same records count as for the row's totals: on each host, those with the best scope. */
static int read_recordings(struct store *store, struct record **records, size_t count,
                           struct job_detail *detail, struct error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < count;) {
        const struct job *best = &records[i]->job;
        struct series node = {0};
        for (; result == 0 && i < count && strcmp(records[i]->job.host, best->host) == 0; i++) {
            struct series view = {0};
            if (records[i]->job.scope == best->scope)
                result = read_recording(store, records[i], &view, detail, error);
            if (result == 0)
                result = lay_over(&node, &view, false, error);
            series_free(&view);
        }
        if (result == 0)
            result = lay_over(&detail->series, &node, true, error);
        series_free(&node);
    }
    return result;
}

static int read_detail(struct store *store, int64_t row_id, struct job_detail *detail,
                       struct error *error)
{
    AUTO_RECORD_LIST struct record_list list = {0};
    int result = read_row(store, row_id, &detail->job, error);
    if (result < 0 || (result = tables_read_records(store, row_id, &list, error)) < 0)
        return result;
    size_t monitors = 0;
    for (size_t i = 0; i < list.count; i++) {
        struct record *record = list.records[i];
        if (!record->is_import) {
            list.records[i] = list.records[monitors];
            list.records[monitors++] = record;
        }
    }
    if (!monitors)
        return 0;
    sort_by_node(list.records, monitors);
    return read_recordings(store, list.records, monitors, detail, error);
}

int store_read_detail(struct store *store, int64_t row_id, struct job_detail *detail,
                      struct error *error)
{
    int result = sql_begin_reading(store, error);
    return result < 0 ? result : sql_end(store, read_detail(store, row_id, detail, error), error);
}
