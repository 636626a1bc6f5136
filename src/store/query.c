/*
 * Choosing, ordering and counting jobs. Rows are fetched a chunk at a time and delivered with the
 * database unlocked, so a reader that waits for its pager holds up no loader.
 */
#include <string.h>

#include "store/connection.h"
#include "store/id_list.h"
#include "store/job_sql.h"
#include "store/row_queue.h"

enum {
    CHUNK_ROWS = 4096
};

static void append_term(sqlite3_str *sql, const struct store *store, const char *table,
                        const struct filter_term *term)
{
    if (term->column >= 0) {
        sqlite3_str_appendf(sql, "%s = %Q",
                            job_sql_expression((size_t)term->column, store->missing_columns),
                            term->value);
        return;
    }
    sqlite3_str_appendf(sql, "EXISTS (SELECT 1 FROM job_tags WHERE row_id = %s.id AND key = '%.*q'",
                        table, (int)term->tag_key.length, term->tag_key.start);
    if (term->value)
        sqlite3_str_appendf(sql, " AND value = %Q", term->value);
    sqlite3_str_appendall(sql, ")");
}

static bool is_first_alternative(const struct job_filter *filter, size_t term)
{
    for (size_t earlier = 0; earlier < term; earlier++) {
        if (filter->terms[earlier].column == filter->terms[term].column)
            return false;
    }
    return true;
}

/* Appends " AND ..." for each condition. `table` is the innermost one in the statement. */
static void append_filter(sqlite3_str *sql, const struct store *store, const char *table,
                          const struct job_filter *filter)
{
    if (!filter)
        return;
    for (size_t first = 0; first < filter->term_count; first++) {
        if (!is_first_alternative(filter, first))
            continue;
        for (size_t i = first; i < filter->term_count; i++) {
            if (filter->terms[first].column != filter->terms[i].column)
                continue;
            sqlite3_str_appendall(sql, i == first ? " AND (" : " OR ");
            append_term(sql, store, table, &filter->terms[i]);
        }
        sqlite3_str_appendall(sql, ")");
    }
    if (is_known(filter->since_ms))
        sqlite3_str_appendf(sql, " AND started >= %lld", (long long)filter->since_ms);
    if (is_known(filter->until_ms))
        sqlite3_str_appendf(sql, " AND started < %lld", (long long)filter->until_ms);
}

static void append_conditions(sqlite3_str *sql, const struct store *store,
                              const struct job_query *query)
{
    append_filter(sql, store, "job", query->filter);
    if (!query->without_covered_steps)
        return;
    /* An import's attempt is a guess, so there the time alone decides. */
    sqlite3_str_appendall(
        sql, " AND (step IS NULL OR NOT EXISTS (SELECT 1 FROM job_rows whole INDEXED BY rows_by_id"
             " WHERE job_id = job.job_id AND step IS NULL"
             " AND first_ms <= job.last_ms AND (last_ms >= job.first_ms OR state = 'running')"
             " AND (attempt = job.attempt OR is_import)"
             " AND ifnull(cluster = job.cluster, 1)"
             " AND (ifnull(user = job.user, 1) OR NOT (is_foreign OR job.is_foreign))");
    append_filter(sql, store, "whole", query->filter);
    sqlite3_str_appendall(sql, "))");
}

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
    job_column_set numbered = job_columns_named("job_id step cycle");
    sqlite3_str_appendall(sql, " ORDER BY ");
    for (size_t i = 0; i < query->order_count; i++) {
        const struct job_order *order = &query->order[i];
        const char *expression = job_sql_expression(order->column, store->missing_columns);
        if (!order->descending)
            sqlite3_str_appendf(sql, "%s IS NULL, ", expression);
        sqlite3_str_appendf(sql, "%s%s%s, ", expression,
                            numbered >> order->column & 1 ? " COLLATE numbered" : "",
                            order->descending ? " DESC" : "");
    }
    /* Ties must not show the order of loading. */
    const char *direction = query->order[0].descending ? " DESC" : "";
    sqlite3_str_appendf(sql, "job_id COLLATE numbered%s, attempt%s, step%s, started%s, id%s",
                        direction, direction, direction, direction, direction);
}

static int list_ids(struct store *store, const struct job_query *query, struct id_list *list,
                    struct error *error)
{
    if (sqlite3_create_collation(store->db, "numbered", SQLITE_UTF8, NULL, compare_naturally) !=
        SQLITE_OK)
        return sql_failure(store, error);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT id FROM job_rows job WHERE 1");
    append_conditions(sql, store, query);
    if (query->order_count)
        append_order(sql, store, query);
    if (query->limit > 0)
        sqlite3_str_appendf(sql, " LIMIT %lld", (long long)query->limit);
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    int result = sql_prepare_built(store, sql, &statement, error);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        if (id_list_append(list, sqlite3_column_int64(statement, 0)) < 0)
            return error_no_memory(error);
    }
    return result;
}

struct scan {
    struct store *store;
    sqlite3_stmt *fetch; /* queues the rows from one id to another */
    /* The rows to fetch. A query for all rows in any order needs no list. */
    bool has_list;
    struct id_list list;
    size_t fetched;
    int64_t next_id;
    struct row_queue queue;
};

/* An aggregate function gets at the cells more cheaply than stepping through results does. */
static void queue_row(sqlite3_context *context, int count, sqlite3_value **cells)
{
    struct row_queue *queue = sqlite3_value_pointer(cells[count - 1], "row_queue");
    if (queue && row_queue_add(queue, cells) < 0)
        sqlite3_result_error_nomem(context);
}

static void queue_nothing(sqlite3_context *context)
{
    (void)context;
}

static int prepare_fetch(struct scan *scan, const struct job_query *query, job_column_set columns,
                         struct error *error)
{
    struct store *store = scan->store;
    int cell_count = 1 + (int)scan->queue.column_count;
    if (sqlite3_create_function(store->db, "queue_rows", cell_count + 1, SQLITE_UTF8, NULL, NULL,
                                queue_row, queue_nothing) != SQLITE_OK)
        return sql_failure(store, error);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT queue_rows(id, ");
    job_sql_append_columns(sql, columns, store->missing_columns);
    sqlite3_str_appendf(sql, "%s?3) FROM job_rows job NOT INDEXED WHERE id BETWEEN ?1 AND ?2",
                        query->with_tags ? "tags, " : "");
    append_conditions(sql, store, query);
    return sql_prepare_built(store, sql, &scan->fetch, error);
}

static int fetch_range(struct scan *scan, int64_t first_id, int64_t last_id, struct error *error)
{
    AUTO_RESET sqlite3_stmt *statement = scan->fetch;
    sqlite3_bind_int64(statement, 1, first_id);
    sqlite3_bind_int64(statement, 2, last_id);
    sqlite3_bind_pointer(statement, 3, &scan->queue, "row_queue", NULL);
    return sql_step(scan->store, statement, error);
}

/* These two return 1 if more follow. */

static int fetch_listed(struct scan *scan, struct error *error)
{
    const int64_t *ids = scan->list.ids;
    size_t end = MIN(scan->fetched + CHUNK_ROWS, scan->list.count);
    while (scan->fetched < end) {
        int64_t first_id = ids[scan->fetched];
        int64_t last_id = first_id;
        while (++scan->fetched < end && last_id < INT64_MAX && ids[scan->fetched] == last_id + 1)
            last_id++;
        int result = fetch_range(scan, first_id, last_id, error);
        if (result < 0)
            return result;
    }
    return end < scan->list.count;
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

static int deliver_all(struct scan *scan, const struct job_sink *sink, struct error *error)
{
    int more = 1;
    while (more > 0 && (more = sql_begin_reading(scan->store, error)) == 0) {
        more = scan->has_list ? fetch_listed(scan, error) : fetch_as_stored(scan, error);
        more = sql_end(scan->store, more, error);
        while (more >= 0 && row_queue_take(&scan->queue)) {
            int result = sink->take(sink->context, &scan->queue.job, error);
            if (result < 0)
                return result;
        }
    }
    return more;
}

int store_each_job(struct store *store, const struct job_query *query, const struct job_sink *sink,
                   struct error *error)
{
    bool is_filtered = query->filter && !job_filter_is_empty(query->filter);
    struct scan scan = {.store = store,
                        .has_list = is_filtered || query->order_count || query->limit > 0};
    job_column_set columns = job_sql_inputs(query->columns);
    row_queue_init(&scan.queue, columns, query->with_tags);
    int result = scan.has_list ? list_ids(store, query, &scan.list, error) : 0;
    if (result == 0)
        result = prepare_fetch(&scan, query, columns, error);
    if (result == 0)
        result = deliver_all(&scan, sink, error);
    sqlite3_finalize(scan.fetch);
    id_list_free(&scan.list);
    row_queue_free(&scan.queue);
    return result;
}

int store_count_jobs(struct store *store, const struct job_filter *filter, int64_t *count,
                     struct error *error)
{
    if (!filter || job_filter_is_empty(filter)) {
        int result = sql_run(store, count, error, "SELECT jobs FROM totals", "");
        if (result < 0 || (*count >= 0 && *count <= INT32_MAX))
            return MIN(result, 0);
    }
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT count(*) FROM job_rows job WHERE 1");
    append_filter(sql, store, "job", filter);
    AUTO_FINALIZE sqlite3_stmt *statement = NULL;
    int result = sql_prepare_built(store, sql, &statement, error);
    if (result < 0 || (result = sql_step(store, statement, error)) < 0)
        return result;
    *count = sqlite3_column_int64(statement, 0);
    return 0;
}
