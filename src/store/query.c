/*
 * Choosing, ordering and counting jobs. Rows are fetched a chunk at a time and delivered with the
 * database unlocked, so a reader that waits for its pager holds up no loader.
 */
#include <string.h>

#include "model/job_queue.h"
#include "store/column_sql.h"
#include "store/conditions.h"
#include "store/id_list.h"

enum {
    CHUNK_ROWS = 4096
};

/* So that job 9 comes before job 10. */
static int compare_naturally(void *context, int left_length, const void *left, int right_length,
                             const void *right)
{
    (void)context;
    char a[JOB_TEXT_SIZE];
    char b[JOB_TEXT_SIZE];
    span_copy(a, sizeof a, (struct span){left, (size_t)left_length});
    span_copy(b, sizeof b, (struct span){right, (size_t)right_length});
    return strverscmp(a, b);
}

static void append_order(sqlite3_str *sql, const struct store *store, const struct job_query *query)
{
    sqlite3_str_appendall(sql, " ORDER BY ");
    for (size_t i = 0; i < query->order_count; i++) {
        const struct job_order *order = &query->order[i];
        if (!order->descending) {
            column_sql_append(sql, &store->layout, order->column);
            sqlite3_str_appendall(sql, " IS NULL, ");
        }
        column_sql_append(sql, &store->layout, order->column);
        sqlite3_str_appendf(sql, "%s%s, ",
                            job_columns[order->column].sorts_by_number ? " COLLATE numbered" : "",
                            order->descending ? " DESC" : "");
    }
    /* Ties must not show the order of loading. */
    const char *direction = query->order[0].descending ? " DESC" : "";
    sqlite3_str_appendf(sql, "job_id COLLATE numbered%s, attempt%s, step%s, started%s, id%s",
                        direction, direction, direction, direction, direction);
}

static bool asks_for_findings(const struct job_filter *filter)
{
    return filter && filter->findings.count;
}

static int list_ids(struct store *store, const struct job_query *query, struct id_list *list,
                    struct error *error)
{
    if (sqlite3_create_collation(store->db, "numbered", SQLITE_UTF8, NULL, compare_naturally) !=
        SQLITE_OK)
        return sql_failure(store, error);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT id FROM job_rows job WHERE 1");
    conditions_append(sql, &store->layout, query);
    if (query->order_count)
        append_order(sql, store, query);
    if (query->limit > 0 && !asks_for_findings(query->filter))
        sqlite3_str_appendf(sql, " LIMIT %lld", (long long)query->limit);
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    int result = sql_prepare_built(store, sql, &statement, error);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        if (id_list_append(list, sqlite3_column_int64(statement, 0)) < 0)
            return error_no_memory(error);
    }
    /* An index gives them in its own order, and the file is read fastest from front to back. */
    if (!query->order_count)
        id_list_sort(list);
    return result;
}

struct scan {
    struct store *store;
    const struct job_query *query;
    const struct job_sink *sink;
    struct column_set columns;
    sqlite3_stmt *fetch; /* gives the rows from one id to another */
    /* The rows to fetch. A query for all rows in any order needs no list. */
    bool has_list;
    const int64_t *ids;
    size_t id_count, fetched;
    int64_t next_id;
    struct job_queue queue;
    struct job job;
};

static int prepare_fetch(struct scan *scan, struct error *error)
{
    struct store *store = scan->store;
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT ");
    column_sql_append_all(sql, &store->layout, &scan->columns);
    sqlite3_str_appendf(sql, "%sid FROM job_rows job NOT INDEXED WHERE id BETWEEN ?1 AND ?2",
                        scan->query->with_tags ? "tags, " : "");
    conditions_append(sql, &store->layout, scan->query);
    return sql_prepare_built(store, sql, &scan->fetch, error);
}

static int fetch_range(struct scan *scan, int64_t first_id, int64_t last_id, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = scan->fetch;
    int id_index = sqlite3_column_count(statement) - 1;
    sqlite3_bind_int64(statement, 1, first_id);
    sqlite3_bind_int64(statement, 2, last_id);
    int result = 0;
    while (result >= 0 && (result = sql_step(scan->store, statement, error)) > 0) {
        scan->job.row_id = sqlite3_column_int64(statement, id_index);
        if (column_sql_read_job(statement, 0, &scan->columns, scan->query->with_tags, &scan->job) <
            0)
            return error_no_memory(error);
        if (scan->query->sink_is_quick)
            result = scan->sink->take(scan->sink->context, &scan->job, error);
        else if (job_queue_add(&scan->queue, &scan->job) < 0)
            return error_no_memory(error);
    }
    return result;
}

/* These two return 1 if more follow. */

static int fetch_listed(struct scan *scan, struct error *error)
{
    const int64_t *ids = scan->ids;
    size_t end = MIN(scan->fetched + CHUNK_ROWS, scan->id_count);
    while (scan->fetched < end) {
        int64_t first_id = ids[scan->fetched];
        int64_t last_id = first_id;
        while (++scan->fetched < end && last_id < INT64_MAX && ids[scan->fetched] == last_id + 1)
            last_id++;
        int result = fetch_range(scan, first_id, last_id, error);
        if (result < 0)
            return result;
    }
    return end < scan->id_count;
}

static int fetch_as_stored(struct scan *scan, struct error *error)
{
    int64_t last_id = add_known(scan->next_id, CHUNK_ROWS - 1);
    int result = fetch_range(scan, scan->next_id, last_id, error);
    if (result >= 0)
        result = sql_run(scan->store, &scan->next_id, error,
                         "SELECT id FROM job_rows WHERE id > ? ORDER BY id", "i", last_id);
    return result <= 0 ? result : scan->next_id > last_id; /* only a damaged file runs backwards */
}

static int deliver_all(struct scan *scan, struct error *error)
{
    int more = 1;
    while (more > 0 && (more = sql_begin_reading(scan->store, error)) == 0) {
        more = scan->has_list ? fetch_listed(scan, error) : fetch_as_stored(scan, error);
        more = sql_end(scan->store, more, error);
        while (more >= 0 && job_queue_take(&scan->queue, &scan->job)) {
            int result = scan->sink->take(scan->sink->context, &scan->job, error);
            if (result < 0)
                return result;
        }
    }
    return more;
}

/* A NULL `list` stands for all rows. */
static int scan_rows(struct store *store, const struct job_query *query, const struct id_list *list,
                     const struct job_sink *sink, struct error *error)
{
    struct scan scan = {store, query, sink, column_set_inputs(query->columns),
                        .has_list = list || query->row_ids};
    scan.ids = list ? list->ids : query->row_ids;
    scan.id_count = list ? list->count : query->row_id_count;
    job_clear(&scan.job);
    int result = prepare_fetch(&scan, error);
    if (result == 0)
        result = deliver_all(&scan, error);
    sqlite3_finalize(scan.fetch);
    job_queue_free(&scan.queue);
    return result;
}

struct sieve {
    struct store *store;
    const struct job_query *query;
    struct id_list *kept;
    bool is_full;
};

static int keep_if_found(void *context, const struct job *row, struct error *error)
{
    struct sieve *sieve = context;
    AUTO_DETAIL struct job_detail detail;
    job_detail_clear(&detail);
    int result = store_read_evidence(sieve->store, row, &detail, error);
    if (result < 0 || !job_filter_matches_findings(sieve->query->filter, &detail))
        return result;
    if (id_list_append(sieve->kept, row->row_id) < 0)
        return error_no_memory(error);
    sieve->is_full = (int64_t)sieve->kept->count == sieve->query->limit;
    return sieve->is_full ? -ECANCELED : 0;
}

/* Findings are not stored, so each row that SQL chooses is read and judged. */
static int choose_rows(struct store *store, const struct job_query *query, struct id_list *list,
                       struct error *error)
{
    if (!asks_for_findings(query->filter))
        return list_ids(store, query, list, error);
    AUTO_ID_LIST struct id_list candidates = {0};
    struct sieve sieve = {store, query, list};
    int result = list_ids(store, query, &candidates, error);
    if (result == 0)
        result = scan_rows(store, &(struct job_query){.columns = column_set_all()}, &candidates,
                           &(struct job_sink){keep_if_found, &sieve}, error);
    return sieve.is_full ? 0 : result;
}

int store_each_job(struct store *store, const struct job_query *query, const struct job_sink *sink,
                   struct error *error)
{
    bool is_filtered = query->filter && !job_filter_is_empty(query->filter);
    if (query->row_ids || !(is_filtered || query->order_count || query->limit > 0))
        return scan_rows(store, query, NULL, sink, error);
    AUTO_ID_LIST struct id_list list = {0};
    int result = choose_rows(store, query, &list, error);
    return result < 0 ? result : scan_rows(store, query, &list, sink, error);
}

int store_count_jobs(struct store *store, const struct job_filter *filter, int64_t *count,
                     struct error *error)
{
    if (!filter || job_filter_is_empty(filter)) {
        int result = sql_run(store, count, error, "SELECT jobs FROM totals", "");
        if (result < 0 || (*count >= 0 && *count <= INT32_MAX))
            return MIN(result, 0);
    }
    if (asks_for_findings(filter)) {
        AUTO_ID_LIST struct id_list list = {0};
        int result = choose_rows(store, &(struct job_query){filter}, &list, error);
        *count = (int64_t)list.count;
        return result;
    }
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT count(*) FROM job_rows job WHERE 1");
    conditions_append(sql, &store->layout, &(struct job_query){filter});
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    int result = sql_prepare_built(store, sql, &statement, error);
    if (result < 0 || (result = sql_step(store, statement, error)) < 0)
        return result;
    *count = sqlite3_column_int64(statement, 0);
    return 0;
}
