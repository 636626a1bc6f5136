/* Gathers all records that could share a row with a changed one, and applies the merge rules. */
#include "store/settle.h"

#include "store/merge.h"
#include "store/writer.h"

struct neighbourhood {
    struct record_list list;
    struct id_list rows;  /* the set that the records are from */
    struct id_list found; /* the set that searches have turned up */
    bool is_overfull;
};

static int take_in_row(struct store *store, struct neighbourhood *near, int64_t row_id,
                       struct error *error)
{
    int64_t count = 0;
    if (near->list.count) {
        int result = sql_run(store, &count, error, "SELECT count(*) FROM records WHERE row_id = ?",
                             "i", row_id);
        if (result < 0)
            return result;
    }
    if ((int64_t)near->list.count + MAX(count, 1) > STORE_MAX_RECORDS_PER_JOB) {
        near->is_overfull = true;
        return 0;
    }
    if (id_set_add(&near->rows, row_id) < 0)
        return error_no_memory(error);
    return tables_read_records(store, row_id, &near->list, error);
}

static bool have_same_keys(const struct job *a, const struct job *b)
{
    return strcmp(a->job_id, b->job_id) == 0 && strcmp(a->raw_job_id, b->raw_job_id) == 0 &&
           strcmp(a->workflow_task, b->workflow_task) == 0 &&
           strcmp(a->workflow, b->workflow) == 0 && strcmp(a->user, b->user) == 0 &&
           a->attempt == b->attempt;
}

/* The nodes of a job share their keys, so one search serves a whole run of them. */
static int search_around(struct store *store, struct neighbourhood *near, size_t first,
                         struct error *error)
{
    struct record **records = near->list.records;
    int result = 0;
    for (size_t i = first; result == 0 && i < near->list.count;) {
        const struct record *record = records[i];
        struct time_span reach = record_reach(record);
        for (; i < near->list.count && have_same_keys(&record->job, &records[i]->job); i++)
            reach = span_union(reach, record_reach(records[i]));
        if (record_can_merge(record))
            result = tables_find_rows(store, record, reach, &near->found, error);
    }
    return result;
}

static int gather(struct store *store, struct neighbourhood *near, int64_t row_id,
                  struct error *error)
{
    int result = take_in_row(store, near, row_id, error);
    for (size_t searched = 0; result == 0 && searched < near->list.count && !near->is_overfull;) {
        result = search_around(store, near, searched, error);
        searched = near->list.count;
        for (size_t i = 0; result == 0 && i < near->found.count; i++) {
            if (!id_set_has(&near->rows, near->found.ids[i]))
                result = take_in_row(store, near, near->found.ids[i], error);
        }
    }
    return result;
}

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

static int write_group(struct store *store, struct record **group, size_t count,
                       struct id_list *kept, struct error *error)
{
    struct job row;
    fold_records(group, count, &row);
    int64_t row_id = row_to_keep(group, count, kept);
    int result = tables_write_row(store, &row, group, count, &row_id, error);
    if (result < 0)
        return result;
    if (id_set_add(kept, row_id) < 0)
        return error_no_memory(error);
    if (count == 1 && group[0]->is_import)
        return sql_run(store, NULL, error, "DELETE FROM records WHERE id = ?", "i", group[0]->id);
    for (size_t i = 0; result == 0 && i < count; i++) {
        if (group[i]->id && group[i]->job.row_id == row_id)
            continue;
        group[i]->job.row_id = row_id;
        result = tables_write_record(store, group[i], error);
    }
    return result;
}

static int rewrite(struct store *store, struct neighbourhood *near, struct error *error)
{
    struct record **records = near->list.records;
    size_t count = near->list.count;
    if (count && match_records(records, count) < 0)
        return error_no_memory(error);
    AUTO_ID_LIST struct id_list kept = {0};
    int result = 0;
    for (size_t first = 0, end = 0; result == 0 && first < count; first = end) {
        while (end < count && records[end]->group == records[first]->group)
            end++;
        result = write_group(store, records + first, end - first, &kept, error);
    }
    for (size_t i = 0; result == 0 && i < near->rows.count; i++) {
        if (!id_set_has(&kept, near->rows.ids[i]))
            result = tables_delete_row(store, near->rows.ids[i], error);
    }
    return result;
}

/* Returns 1 if the job has too many records. */
static int settle_row(struct store *store, int64_t row_id, struct id_list *settled,
                      const struct warner *warner, struct error *error)
{
    struct neighbourhood near = {0};
    int result = gather(store, &near, row_id, error);
    if (result == 0)
        result = rewrite(store, &near, error);
    for (size_t i = 0; result == 0 && i < near.rows.count; i++) {
        if (id_set_add(settled, near.rows.ids[i]) < 0)
            result = error_no_memory(error);
    }
    if (result == 0 && near.is_overfull && near.list.count) {
        warner_say(warner, "job %s has over %d folders, so it is split over several rows",
                   near.list.records[0]->job.job_id, STORE_MAX_RECORDS_PER_JOB);
        result = 1;
    }
    record_list_free(&near.list);
    id_list_free(&near.rows);
    id_list_free(&near.found);
    return result;
}

int settle_rows(struct store *store, const struct id_list *changed, const struct warner *warner,
                struct error *error)
{
    AUTO_ID_LIST struct id_list settled = {0};
    int overfull = 0;
    for (size_t i = 0; i < changed->count; i++) {
        if (id_set_has(&settled, changed->ids[i]))
            continue;
        int result = settle_row(store, changed->ids[i], &settled, warner, error);
        if (result < 0)
            return result;
        overfull += result;
    }
    return overfull;
}
