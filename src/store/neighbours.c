/*
 * A row that is an import is searched itself, and any other through its records, since those may
 * have keys that the row does not show.
 */
#include "store/neighbours.h"

#include "merge/match.h"

enum {
    /* Each round searches around what the last one found. A long chain may be cut short. */
    MAX_ROUNDS = 16,
    /*
     * The indexes give the runs of an id in the order of their ends. After so many in a row that
     * began too late, the rest did too. Reading on would make 10,000 runs of one task quadratic.
     */
    MAX_LATER_RUNS = 64,
};

/* ?1 is the user and ?2 the start of the reach. Another user's folder can be no partner. */
#define FROM_THEN_ON \
    " AND last_ms >= ?2 AND (NOT is_foreign OR ifnull(user = ?1, 1)) ORDER BY last_ms"
#define SEARCHES(index, key)                                                                   \
    {                                                                                          \
        "SELECT id, first_ms, is_import FROM job_rows INDEXED BY rows_by_" index " WHERE " key \
        " AND step IS NULL" FROM_THEN_ON,                                                      \
            "SELECT row_id, first_ms, 1 FROM records INDEXED BY records_by_" index             \
            " WHERE " key FROM_THEN_ON                                                         \
    }

static const char *const by_id[] = SEARCHES("id", "job_id = ?3");
static const char *const by_raw_id[] = SEARCHES("raw_id", "raw_job_id = ?3");
static const char *const by_task[] = SEARCHES("task", "workflow_task = ?3 AND workflow IS ?4");
static const char *const by_task_alone[] = SEARCHES("task", "workflow_task = ?3");

struct search {
    struct store *store;
    const struct job *job;
    struct period reach;
    struct id_list *found;
};

static int add_found(const struct search *search, sqlite3_stmt *statement, struct error *error)
{
    int result = 0;
    for (int later = 0;
         later < MAX_LATER_RUNS && (result = sql_step(search->store, statement, error)) > 0;) {
        later = sqlite3_column_int64(statement, 1) > search->reach.last_ms ? later + 1 : 0;
        if (!later && sqlite3_column_int(statement, 2) &&
            id_set_add(search->found, sqlite3_column_int64(statement, 0)) < 0)
            return error_no_memory(error);
    }
    return MIN(result, 0);
}

static int search_index(const struct search *search, const char *const sql[2], const char *key,
                        const char *workflow, struct error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < 2; i++) {
        AUTO_RESET sqlite3_stmt *statement = NULL;
        result =
            sql_start(search->store, &statement, error, sql[i], sql == by_task ? "titt" : "tit",
                      search->job->user, search->reach.first_ms, key, workflow);
        if (result == 0)
            result = add_found(search, statement, error);
    }
    return result;
}

static int search_id(const struct search *search, const char *id, struct error *error)
{
    if (!id[0] || (id == search->job->job_id && job_id_is_task(search->job)))
        return 0;
    /* Most ids are new, and one statement shows that. */
    int result = sql_run(search->store, NULL, error,
                         "SELECT 1 FROM job_rows WHERE job_id = ?1"
                         " UNION ALL SELECT 1 FROM job_rows WHERE raw_job_id = ?1"
                         " UNION ALL SELECT 1 FROM records WHERE job_id = ?1"
                         " UNION ALL SELECT 1 FROM records WHERE raw_job_id = ?1",
                         "t", id);
    if (result > 0 && (result = search_index(search, by_id, id, NULL, error)) == 0)
        result = search_index(search, by_raw_id, id, NULL, error);
    return result;
}

/* A history may not know the workflow of its tasks, while their monitors do. */
static int search_task(const struct search *search, struct error *error)
{
    const struct job *job = search->job;
    if (job->imported_from && !job->workflow[0])
        return search_index(search, by_task_alone, job->workflow_task, NULL, error);
    int result = search_index(search, by_task, job->workflow_task, job->workflow, error);
    if (result == 0 && !job->imported_from && job->workflow[0])
        result = search_index(search, by_task, job->workflow_task, "", error);
    return result;
}

static int search_keys(const struct search *search, struct error *error)
{
    const struct job *job = search->job;
    int result = search_id(search, job->job_id, error);
    if (result == 0)
        result = search_id(search, job->raw_job_id, error);
    if (result == 0 && job->workflow_task[0])
        result = search_task(search, error);
    return result;
}

int neighbours_find(struct store *store, const struct record *record, struct id_list *set,
                    struct error *error)
{
    struct search search = {store, &record->job, record_reach(record), set};
    return record_can_merge(record) ? search_keys(&search, error) : 0;
}

int neighbourhood_take_row(struct store *store, struct neighbourhood *near, int64_t row_id,
                           struct error *error)
{
    if (id_set_has(&near->rows, row_id))
        return 0;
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
    return records_read_row(store, row_id, near->depth, &near->list, error);
}

static int64_t hash_keys(const struct job *job)
{
    const char *const keys[] = {job->user, job->job_id, job->raw_job_id, job->workflow,
                                job->workflow_task};
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        hash = hash_bytes(hash, keys[i], strlen(keys[i]) + 1);
    return (int64_t)hash;
}

static int search_around(struct store *store, struct neighbourhood *near, size_t first,
                         struct error *error)
{
    struct record **records = near->list.records;
    struct search search = {store, .reach = record_reach(records[first]), .found = &near->found};
    for (size_t i = first; i < near->list.count; i++)
        search.reach = period_union(search.reach, record_reach(records[i]));
    near->found.count = near->keys.count = 0;
    int result = 0;
    for (size_t i = first; result == 0 && i < near->list.count; i++) {
        /* The nodes of a job share their keys, and one search serves them all. */
        search.job = &records[i]->job;
        int64_t keys = hash_keys(search.job);
        if (record_can_merge(records[i]) && !id_set_has(&near->keys, keys))
            result = id_set_add(&near->keys, keys) < 0 ? error_no_memory(error)
                                                       : search_keys(&search, error);
    }
    return result;
}

int neighbourhood_grow(struct store *store, struct neighbourhood *near, struct error *error)
{
    int result = 0;
    size_t searched = 0;
    for (int round = 0;
         result == 0 && round < MAX_ROUNDS && searched < near->list.count && !near->is_overfull;
         round++) {
        result = search_around(store, near, searched, error);
        searched = near->list.count;
        for (size_t i = 0; result == 0 && i < near->found.count; i++)
            result = neighbourhood_take_row(store, near, near->found.ids[i], error);
    }
    return result;
}

void neighbourhood_free(struct neighbourhood *near)
{
    record_list_free(&near->list);
    id_list_free(&near->rows);
    id_list_free(&near->found);
    id_list_free(&near->keys);
}
