/* Checking that a folder is safely stored, and removing old rows. */
#include "store/prune.h"

#include "merge/revise.h"
#include "store/id_list.h"
#include "store/records.h"
#include "store/rows.h"

#define OLD_ROWS                                                                                \
    " FROM job_rows WHERE started < ?1 AND started + ifnull(wall_ms, 0) < ?1 AND state IS NOT " \
    "'running'"

static int holds(struct store *store, struct record *incoming, struct error *error)
{
    struct record stored;
    int result = records_find_monitor(store, &incoming->job, &stored, error);
    if (result <= 0 || record_revise(&stored, incoming))
        return MIN(result, 0);
    result = records_read_recording(store, &stored, MERGE_EVERYTHING, error);
    if (result == 0) {
        int lacks = recording_revise(&stored.recording, &incoming->recording);
        result = lacks < 0 ? error_no_memory(error) : !lacks;
    }
    recording_free(&stored.recording);
    return result;
}

int store_holds_folder(struct store *store, struct job_detail *detail, struct error *error)
{
    struct record incoming = {.job = detail->job};
    record_normalise(&incoming);
    int result = recording_pack(&incoming.recording, detail, RECORDING_MAX_POINTS) < 0
                     ? error_no_memory(error)
                     : sql_begin_reading(store, error);
    if (result == 0)
        result = sql_end(store, holds(store, &incoming, error), error);
    recording_free(&incoming.recording);
    return result;
}

/* Returns how many it removed. A batch is short, so that loaders get their turn. */
static int delete_batch(struct store *store, int64_t cutoff_ms, struct error *error)
{
    AUTO_ID_LIST struct id_list old = {0};
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result =
        sql_start(store, &statement, error, "SELECT id" OLD_ROWS " LIMIT 20000", "i", cutoff_ms);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        if (id_list_append(&old, sqlite3_column_int64(statement, 0)) < 0)
            return error_no_memory(error);
    }
    int64_t gained_before = store->rows_gained;
    for (size_t i = 0; result == 0 && i < old.count; i++)
        result = row_delete_with_records(store, old.ids[i], error);
    return result < 0 ? result : (int)(gained_before - store->rows_gained);
}

int store_prune_rows(struct store *store, int64_t cutoff_ms, bool only_count, int64_t *count,
                     struct error *error)
{
    if (only_count) {
        int result = sql_run(store, count, error, "SELECT count(*)" OLD_ROWS, "i", cutoff_ms);
        *count = MAX(*count, 0);
        return MIN(result, 0);
    }
    *count = 0;
    for (;;) {
        int result = sql_begin_writing(store, error);
        if (result == 0)
            result = sql_end(store, delete_batch(store, cutoff_ms, error), error);
        if (result <= 0)
            return result;
        *count += result;
        sql_give_way();
    }
}
