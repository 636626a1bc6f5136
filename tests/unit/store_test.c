/* The store's columns, queries and locks, held against a model in memory. */
#include "store_fixture.h"

#include "base/clock.h"
#include "store/connection.h"

TEST(the_view_has_the_public_columns_in_order)
{
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(fixture.sql, "SELECT * FROM jobs", -1, &statement, NULL),
                     SQLITE_OK);
    int index = 0;
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (job_column_is_public(column))
            assert_string_equal(sqlite3_column_name(statement, index++), job_column(column)->name);
        if (column == COLUMN_oom_kills)
            assert_string_equal(sqlite3_column_name(statement, index++), "row_id");
    }
    assert_int_equal(sqlite3_column_count(statement), index);
    sqlite3_finalize(statement);
}

static void make_plain_job(struct job *job, int number, uint64_t *seed)
{
    job_clear(job);
    TEXT_FORMAT(job->job_id, "%d", number);
    TEXT_COPY(job->name, ONE_OF(seed, "", "a", "A", "a%", "it's"));
    family_settle(NULL, job);
    job->attempt = 1;
    job->state = (enum job_state)below(seed, 4);
    job->started_ms = maybe(seed, 100);
    job->wall_ms = maybe(seed, 9);
    job->cpus = below(seed, 5) ? (double)below(seed, 4) / 2 : NAN;
    job->totals[METRIC_CPU] = maybe(seed, 1000);
    job->max_rss_bytes = maybe(seed, 1000);
    job->memory_limit_bytes = maybe(seed, 7);
    job->time_limit_ms = maybe(seed, 7);
    job->imported_from = SOURCE_SACCT;
    if (below(seed, 3))
        MUST(tags_add(&job->tags, ONE_OF(seed, "k=1", "k=it's", "k=", "kk=1"), &error));
}

/* More than a chunk. */
enum {
    PLAIN_JOBS = 5000
};

static void put_plain_jobs(void)
{
    uint64_t seed = 1;
    for (int number = 0; number < PLAIN_JOBS; number++) {
        struct job job;
        make_plain_job(&job, number, &seed);
        put(&job);
    }
    flush();
}

static struct filter_term random_term(uint64_t *seed)
{
    switch (below(seed, 3)) {
    case 0:
        return (struct filter_term){job_column_find(span_of("name")),
                                    .value = ONE_OF(seed, "a", "a%", "it's")};
    case 1:
        return (struct filter_term){job_column_find(span_of("state")),
                                    .value = ONE_OF(seed, "running", "failed")};
    default:
        return (struct filter_term){
            -1, {"kk", (size_t)below(seed, 2) + 1}, ONE_OF(seed, "1", "it's", "", NULL)};
    }
}

TEST(filters_choose_what_they_choose_in_memory)
{
    put_plain_jobs();
    uint64_t seed = 2;
    int64_t chosen = 0;
    for (int trial = 0; trial < 15; trial++) {
        struct job_filter filter = {.term_count = (size_t)trial % 5,
                                    .since_ms = below(&seed, 2) ? below(&seed, 50) : UNKNOWN,
                                    .until_ms = below(&seed, 2) ? 50 + below(&seed, 50) : UNKNOWN};
        for (size_t i = 0; i < filter.term_count; i++)
            filter.terms[i] = random_term(&seed);
        struct digest expected = {0};
        uint64_t job_seed = 1;
        for (int number = 0; number < PLAIN_JOBS; number++) {
            struct job job;
            make_plain_job(&job, number, &job_seed);
            if (job_filter_matches(&filter, &job))
                add_to_digest(&expected, &job, NULL);
        }
        int64_t count;
        MUST(store_count_jobs(fixture.store, &filter, &count, &error));
        assert_int_equal(count, expected.count);
        assert_int_equal(digest_of(&filter).sum, expected.sum);
        chosen += count;
    }
    assert_true(chosen > PLAIN_JOBS);
}

struct order_check {
    struct job_order order;
    double previous;
    int64_t count;
};

static int check_order(void *context, const struct job *job, struct error *failure)
{
    (void)failure;
    struct order_check *check = context;
    enum cell_type type = job_column(check->order.column)->type;
    union cell cell = job_get(job, check->order.column);
    double value = INFINITY;
    if (cell_is_known(type, cell)) {
        if (type == CELL_TEXT)
            value = strtod(cell.text, NULL);
        else
            value = cell_type_is_real(type) ? cell.real : (double)cell.integer;
        value = check->order.descending ? -value : value;
    }
    assert_true(value >= check->previous);
    check->previous = value;
    check->count++;
    return 0;
}

/* For the derived columns, this also holds SQL's formulas against the model's. */
TEST(orders_put_unknown_last_and_limits_hold)
{
    put_plain_jobs();
    const char *names[] = {"started", "job_id", "cpu_efficiency", "memory_efficiency",
                           "time_efficiency"};
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(names); i++) {
        struct job_order order = {(size_t)job_column_find(span_of(names[i / 2])), i % 2};
        struct order_check check = {order, -INFINITY, 0};
        struct job_query query = {
            .columns = COLUMN_SET(order.column), .order = {order}, .order_count = 1};
        each_job(&query, check_order, &check);
        assert_int_equal(check.count, PLAIN_JOBS);
        for (; query.limit < 5000; query.limit = query.limit * 60 + 50) {
            struct digest digest = {0};
            query.order_count = i % 2;
            each_job(&query, add_to_digest, &digest);
            assert_int_equal(digest.count, query.limit ? query.limit : PLAIN_JOBS);
        }
    }
}

static int write_from_the_sink(void *context, const struct job *job, struct error *failure)
{
    (void)failure;
    if (job->row_id % 500 == 1) {
        run_sql("BEGIN EXCLUSIVE; COMMIT");
        ++*(int *)context;
    }
    return 0;
}

TEST(a_reader_holds_no_lock_while_it_delivers)
{
    put_plain_jobs();
    int writes = 0;
    each_job(&(struct job_query){.columns = column_set_all()}, write_from_the_sink, &writes);
    each_job(&(struct job_query){.order_count = 1}, write_from_the_sink, &writes);
    assert_int_equal(writes, 2 * PLAIN_JOBS / 500);
}

TEST(a_batch_waits_only_once_for_a_reader_that_never_leaves)
{
    fixture.store->lock_timeout_ms = 100;
    assert_int_equal(sqlite3_exec(fixture.store->db, "PRAGMA cache_size = 1", NULL, NULL, NULL), 0);
    run_sql("BEGIN; SELECT * FROM totals");
    uint64_t seed = 1;
    for (int number = 0; number < PLAIN_JOBS; number++) {
        struct job job;
        make_plain_job(&job, number, &seed);
        TEXT_FORMAT(job.name, "%1000d", number); /* a new page for every few jobs */
        put(&job);
    }
    int64_t start_ms = clock_uptime_ms();
    assert_int_equal(store_flush(fixture.writer, &error), -EBUSY);
    assert_true(clock_uptime_ms() - start_ms < MINUTE_MS);
    assert_int_equal(sql_number("SELECT count(*) FROM jobs"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(the_view_has_the_public_columns_in_order),
        WITH_STORE(filters_choose_what_they_choose_in_memory),
        WITH_STORE(orders_put_unknown_last_and_limits_hold),
        WITH_STORE(a_reader_holds_no_lock_while_it_delivers),
        WITH_STORE(a_batch_waits_only_once_for_a_reader_that_never_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
