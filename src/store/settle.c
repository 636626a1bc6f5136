/* Gathers all records that could share a row with a changed one, and applies the merge rules. */
#include "store/settle.h"

#include "merge/merge.h"
#include "store/writer.h"

/* Each round finds the partners of the last one's finds. A chain of requeues need not be whole. */
enum {
    MAX_ROUNDS = 16
};

struct neighbourhood {
    struct record_list list;
    struct id_list rows;  /* the set that the records are from */
    struct id_list found; /* the set that the latest round of searches turned up */
    struct id_list keys;  /* the set of hashes of what that round has searched for */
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

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

/* The nodes of a job share their keys, and one search serves them all. Returns 1 for a new key. */
static int is_new_key(struct neighbourhood *near, uint64_t hash, struct error *error)
{
    if (id_set_has(&near->keys, (int64_t)hash))
        return 0;
    return id_set_add(&near->keys, (int64_t)hash) < 0 ? error_no_memory(error) : 1;
}

static int search_for(struct store *store, struct neighbourhood *near, const struct job *job,
                      struct time_span reach, struct error *error)
{
    uint64_t user_hash = hash_text(HASH_START, job->user);
    const char *ids[] = {job->job_id, job->raw_job_id};
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++) {
        int result = is_new_key(near, hash_text(user_hash, ids[i]), error);
        if (result > 0)
            result = tables_find_by_id(store, job->user, ids[i], reach, &near->found, error);
        if (result < 0)
            return result;
    }
    uint64_t task_hash = hash_text(hash_text(user_hash, job->workflow), job->workflow_task);
    int result = is_new_key(near, hash_bytes(task_hash, &job->attempt, sizeof job->attempt), error);
    return result <= 0 ? result : tables_find_by_task(store, job, &near->found, error);
}

static int search_around(struct store *store, struct neighbourhood *near, size_t first,
                         struct error *error)
{
    struct record **records = near->list.records;
    struct time_span reach = record_reach(records[first]);
    for (size_t i = first; i < near->list.count; i++)
        reach = span_union(reach, record_reach(records[i]));
    near->found.count = near->keys.count = 0;
    int result = 0;
    for (size_t i = first; result == 0 && i < near->list.count; i++) {
        if (record_can_merge(records[i]))
            result = search_for(store, near, &records[i]->job, reach, error);
    }
    return result;
}

static int gather(struct store *store, struct neighbourhood *near, int64_t row_id, int rounds,
                  struct error *error)
{
    int result = take_in_row(store, near, row_id, error);
    size_t searched = 0;
    while (result == 0 && rounds-- > 0 && searched < near->list.count && !near->is_overfull) {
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
    struct neighbourhood near = {0};
    int rounds = id_set_has(&settling->crowded, row_id) ? 0 : MAX_ROUNDS;
    int result = gather(store, &near, row_id, rounds, error);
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
    record_list_free(&near.list);
    id_list_free(&near.rows);
    id_list_free(&near.found);
    id_list_free(&near.keys);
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
