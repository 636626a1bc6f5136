/* Gathers all records that could share a row with a changed one, and applies the merge rules. */
#include "store/settle.h"

#include "merge/match.h"
#include "store/later.h"
#include "store/neighbours.h"
#include "store/rows.h"

/* The oldest of its members' rows that no other group has taken, or 0. */
static int64_t row_to_keep(struct record *const *group, size_t count, const struct id_list *kept)
{
    int64_t row_id = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t former = group[i]->job.row_id;
        if ((!row_id || former < row_id) && !id_set_has(kept, former))
            row_id = former;
    }
    return row_id;
}

static int carry_over(struct store *store, const struct record *record, struct stored_at to,
                      struct stored_at from, struct error *error)
{
    bool is_needed = store->layout.has_later_columns || record->has_unknown;
    return is_needed ? later_carry_over(store, to, from, error) : 0;
}

/* An import that was a row of its own becomes a record, before that row is overwritten. */
static int keep_as_record(struct store *store, struct record *record, struct error *error)
{
    int result = records_write(store, record, error);
    if (result == 0 && !recording_is_empty(&record->recording))
        result = records_write_recording(store, record, error);
    if (result < 0)
        return result;
    return carry_over(store, record, (struct stored_at){"records", record->id},
                      (struct stored_at){"job_rows", record->job.row_id}, error);
}

/* An import that is left alone needs no record beside its row. */
static int move_record(struct store *store, struct record *record, int64_t row_id, bool is_alone,
                       struct error *error)
{
    bool is_dropped = is_alone && record->is_import;
    if (!record->id || (!is_dropped && record->job.row_id == row_id))
        return 0;
    int result = carry_over(store, record, (struct stored_at){"job_rows", row_id},
                            (struct stored_at){"records", record->id}, error);
    if (result < 0)
        return result;
    if (is_dropped)
        return records_delete(store, record->id, error);
    return sql_run(store, NULL, error, "UPDATE records SET row_id = ? WHERE id = ?", "ii", row_id,
                   record->id);
}

static int write_group(struct store *store, struct record **group, size_t count,
                       struct id_list *kept, struct error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && count > 1 && i < count; i++)
        result = group[i]->id ? 0 : keep_as_record(store, group[i], error);
    int64_t row_id = row_to_keep(group, count, kept);
    if (result < 0 || (result = row_write(store, group, count, &row_id, error)) < 0)
        return result;
    if (id_set_add(kept, row_id) < 0)
        return error_no_memory(error);
    for (size_t i = 0; result == 0 && i < count; i++)
        result = move_record(store, group[i], row_id, count == 1, error);
    return result;
}

static int rewrite(struct store *store, struct neighbourhood *near, struct error *error)
{
    struct record **records = near->list.records;
    size_t count = near->list.count;
    if (match_records(records, count) < 0)
        return error_no_memory(error);
    AUTO_ID_LIST struct id_list kept = {0};
    int result = 0;
    for (size_t first = 0, length; result == 0 && first < count; first += length) {
        length = match_group_length(records + first, count - first);
        result = write_group(store, records + first, length, &kept, error);
    }
    for (size_t i = 0; result == 0 && i < near->rows.count; i++) {
        if (!id_set_has(&kept, near->rows.ids[i]))
            result = row_delete(store, near->rows.ids[i], error);
    }
    return result;
}

static int add_all(struct id_list *set, const struct id_list *more, struct error *error)
{
    for (size_t i = 0; i < more->count; i++) {
        if (id_set_add(set, more->ids[i]) < 0)
            return error_no_memory(error);
    }
    return 0;
}

struct settling {
    struct id_list settled;
    /* Rows around a job with too many records. Gathering it for each would hold up every load. */
    struct id_list crowded;
    const struct warner *warner;
    int overfull_jobs;
};

static int settle_row(struct store *store, int64_t row_id, struct settling *settling,
                      struct error *error)
{
    struct neighbourhood near = {MERGE_ROW_AND_PARTS};
    int result = neighbourhood_take_row(store, &near, row_id, error);
    if (result == 0 && !id_set_has(&settling->crowded, row_id))
        result = neighbourhood_grow(store, &near, error);
    if (result == 0)
        result = rewrite(store, &near, error);
    if (result == 0)
        result = add_all(&settling->settled, &near.rows, error);
    if (result == 0 && near.is_overfull && near.list.count) {
        warner_say(settling->warner, "job %s has over %d folders, so it is split over several rows",
                   near.list.records[0]->job.job_id, STORE_MAX_RECORDS_PER_JOB);
        settling->overfull_jobs++;
        result = add_all(&settling->crowded, &near.found, error);
    }
    neighbourhood_free(&near);
    return result;
}

int settle_rows(struct store *store, const struct id_list *changed, const struct warner *warner,
                struct error *error)
{
    struct settling settling = {.warner = warner};
    int result = 0;
    for (size_t i = 0; result == 0 && i < changed->count; i++) {
        if (!id_set_has(&settling.settled, changed->ids[i]))
            result = settle_row(store, changed->ids[i], &settling, error);
    }
    id_list_free(&settling.settled);
    id_list_free(&settling.crowded);
    return result < 0 ? result : settling.overfull_jobs;
}
