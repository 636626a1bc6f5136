/* One job in full: its records, what they come to, and what folders would add to it. */
#include "merge/match.h"
#include "merge/revise.h"
#include "store/column_sql.h"
#include "store/neighbours.h"

int store_read_records(struct store *store, int64_t row_id, struct record_list *list,
                       struct error *error)
{
    size_t count_before = list->count;
    int result = sql_begin_reading(store, error);
    if (result == 0)
        result =
            sql_end(store, records_read_row(store, row_id, MERGE_EVERYTHING, list, error), error);
    if (result == 0 && list->count == count_before)
        return error_set(error, ESTALE, "the job has just been merged or pruned; ask again");
    return result;
}

int store_read_detail(struct store *store, int64_t row_id, struct job_detail *detail,
                      struct error *error)
{
    AUTO_RECORD_LIST struct record_list list = {0};
    int result = store_read_records(store, row_id, &list, error);
    if (result < 0)
        return result;
    sort_group(list.records, list.count);
    if (merge_records(list.records, list.count, MERGE_EVERYTHING, detail) < 0)
        return error_no_memory(error);
    family_settle(store->families, &detail->job);
    return 0;
}

int store_read_evidence(struct store *store, const struct job *row, struct job_detail *detail,
                        struct error *error)
{
    bool was_monitored = source_is_monitor(row->memory_source) ||
                         source_is_monitor(row->cpu_source) || is_known(row->monitored_ms);
    int result = was_monitored ? store_read_detail(store, row->row_id, detail, error) : -ESTALE;
    if (result == -ESTALE)
        detail->job = *row;
    return result == -ESTALE ? 0 : result;
}

int store_read_parts(struct store *store, int64_t row_id, enum part_kind kind,
                     struct part_list *parts, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result =
        sql_start(store, &statement, error,
                  "SELECT {part_columns} FROM parts WHERE row_id = ? AND kind = ? ORDER BY rowid",
                  "it", row_id, part_kind_names[kind]);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        struct part part;
        if (column_sql_read_part(statement, &part) < 0 || parts_append(parts, &part) < 0)
            return error_no_memory(error);
    }
    return result;
}

int store_has_record(struct store *store, const struct record *record, struct error *error)
{
    struct record stored;
    int found = records_find_monitor(store, &record->job, &stored, error);
    return found <= 0 ? found : !record_revise(&stored, record);
}

/* If the record at `place` has a stored twin, that takes what is new in it, and its place. */
static int replace_by_twin(struct store *store, struct neighbourhood *near, size_t place,
                           struct error *error)
{
    struct record_list *list = &near->list;
    struct record *incoming = list->records[place];
    struct record twin;
    int result = records_find_monitor(store, &incoming->job, &twin, error);
    if (result <= 0 || (result = neighbourhood_take_row(store, near, twin.job.row_id, error)) < 0)
        return result;
    for (size_t i = 0; i < list->count; i++) {
        struct record *stored = list->records[i];
        if (stored->id != twin.id)
            continue;
        record_revise(stored, incoming);
        if (recording_revise(&stored->recording, &incoming->recording) < 0)
            return error_no_memory(error);
        record_list_remove(list, place);
        break;
    }
    return 0;
}

static int add_neighbours(struct store *store, struct neighbourhood *near, struct error *error)
{
    int result = 0;
    for (size_t place = near->list.count; result == 0 && place-- > 0;)
        result = replace_by_twin(store, near, place, error);
    return result < 0 ? result : neighbourhood_grow(store, near, error);
}

int store_add_neighbours(struct store *store, struct record_list *list, struct error *error)
{
    struct neighbourhood near = {MERGE_EVERYTHING, *list};
    int result = sql_begin_reading(store, error);
    if (result == 0)
        result = sql_end(store, add_neighbours(store, &near, error), error);
    *list = near.list;
    near.list = (struct record_list){0};
    neighbourhood_free(&near);
    return result;
}
