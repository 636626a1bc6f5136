/* The statements on `job_rows`, `job_tags` and `parts`. */
#include "store/rows.h"

#include "merge/match.h"
#include "merge/merge.h"
#include "model/part_text.h"
#include "store/column_sql.h"
#include "store/later.h"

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

static int write_part(struct store *store, int64_t row_id, const struct part *part,
                      struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(store, &statement, error,
                           "INSERT INTO parts ({part_columns}, row_id) VALUES ({part_values}, ?)",
                           "i", row_id);
    if (result < 0)
        return result;
    column_sql_bind_part(statement, part);
    return sql_step(store, statement, error);
}

/* Parts of the kinds that only a later jobmon knows stay. */
static int clear_row(struct store *store, int64_t row_id, struct error *error)
{
    int result = delete_tags(store, row_id, error);
    if (result < 0)
        return result;
    return sql_run(store, NULL, error,
                   "DELETE FROM parts WHERE row_id = ? AND kind IN {part_kinds}", "i", row_id);
}

static int write_job(struct store *store, const struct job *row, struct record *const *records,
                     size_t count, int64_t *row_id, struct error *error)
{
    /* An update leaves a later jobmon's columns as they are. */
    static const char update[] = "UPDATE job_rows SET {assignments}, is_import = ?, is_foreign = ?,"
                                 " first_ms = ?, last_ms = ? WHERE id = ?";
    static const char insert[] =
        "INSERT INTO job_rows ({columns}, is_import, is_foreign, first_ms, last_ms, id)"
        " VALUES ({values}, ?, ?, ?, ?, ?)";
    struct period reach = record_reach(records[0]);
    bool is_foreign = false;
    for (size_t i = 0; i < count; i++) {
        reach = period_union(reach, record_reach(records[i]));
        is_foreign |= records[i]->is_foreign;
    }
    sql_expect_job(store, row);
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(store, &statement, error, *row_id ? update : insert, "iiiii",
                           (int64_t)(count == 1 && records[0]->is_import), (int64_t)is_foreign,
                           reach.first_ms, reach.last_ms, *row_id ? *row_id : UNKNOWN);
    if (result < 0)
        return result;
    column_sql_bind_job(statement, &store->layout, row);
    if ((result = sql_step(store, statement, error)) < 0)
        return result;
    if (*row_id) {
        result = clear_row(store, *row_id, error);
    } else {
        store->rows_gained++;
        *row_id = sqlite3_last_insert_rowid(store->db);
    }
    return result < 0 ? result : write_tags(store, *row_id, &row->tags, error);
}

static int write_parts(struct store *store, int64_t row_id, const struct part_list *parts,
                       struct error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < parts->count; i++)
        result = write_part(store, row_id, &parts->items[i], error);
    return result;
}

/* The row and its parts are all that is stored of it, so they are just what it said. */
static int write_lone_import(struct store *store, struct record *record, int64_t *row_id,
                             struct error *error)
{
    const char *packed = record->recording.parts;
    struct part_list steps = {0};
    int result = write_job(store, &record->job, &record, 1, row_id, error);
    if (result == 0 && packed &&
        parts_decode(&steps, span_of(packed), &(struct read_notes){0}, NULL) == -ENOMEM)
        result = error_no_memory(error);
    if (result == 0)
        result = write_parts(store, *row_id, &steps, error);
    parts_free(&steps);
    return result;
}

int row_write(struct store *store, struct record *const *records, size_t count, int64_t *row_id,
              struct error *error)
{
    if (count == 1 && records[0]->is_import)
        return write_lone_import(store, records[0], row_id, error);
    AUTO_DETAIL struct job_detail row;
    job_detail_clear(&row);
    if (merge_records(records, count, MERGE_ROW_AND_PARTS, &row) < 0)
        return error_no_memory(error);
    int result = write_job(store, &row.job, records, count, row_id, error);
    if (result == 0)
        result = write_parts(store, *row_id, &row.parts, error);
    if (result == 0 && (row.notes.has_unknown || store->layout.has_later_columns))
        result = later_mark_stale(store, *row_id, error);
    return result;
}

int row_delete(struct store *store, int64_t row_id, struct error *error)
{
    int result = sql_run(store, NULL, error, "DELETE FROM job_rows WHERE id = ?", "i", row_id);
    if (result < 0)
        return result;
    store->rows_gained -= sqlite3_changes(store->db);
    if ((result = delete_tags(store, row_id, error)) < 0 ||
        (result = sql_run(store, NULL, error, "DELETE FROM parts WHERE row_id = ?", "i", row_id)) <
            0)
        return result;
    return later_unmark_stale(store, row_id, error);
}

int row_delete_with_records(struct store *store, int64_t row_id, struct error *error)
{
    int result = sql_run(
        store, NULL, error,
        "DELETE FROM recordings WHERE record_id IN (SELECT id FROM records WHERE row_id = ?)", "i",
        row_id);
    if (result == 0)
        result = sql_run(store, NULL, error, "DELETE FROM records WHERE row_id = ?", "i", row_id);
    return result < 0 ? result : row_delete(store, row_id, error);
}
