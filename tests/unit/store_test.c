/* The store through its interface: queries against a model in memory, and the order of loading. */
#include "unit.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>

#include "base/clock.h"
#include "store/connection.h"
#include "store/prune.h"
#include "store/writer.h"

#define START_MS INT64_C(1767225600000)

struct fixture {
    char folder[64], path[96];
    struct store *store;
    struct store_writer *writer;
    sqlite3 *sql; /* a second connection, as a user would have */
};

static struct fixture fixture;
static struct error error;

#define MUST(call)                      \
    do {                                \
        if ((call) < 0)                 \
            fail_msg("%s", error.text); \
    } while (0)

static int set_up(void **state)
{
    (void)state;
    /* Thousands of commits would take seconds on a disk. */
    TEXT_FORMAT(fixture.folder, "%s/jobmon-store-XXXXXX",
                access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    assert_non_null(mkdtemp(fixture.folder));
    TEXT_FORMAT(fixture.path, "%s/db", fixture.folder);
    MUST(store_open(&fixture.store, fixture.path, STORE_WRITE, &error));
    MUST(store_writer_new(&fixture.writer, fixture.store, NULL, &error));
    return sqlite3_open(fixture.path, &fixture.sql);
}

static int tear_down(void **state)
{
    (void)state;
    store_writer_free(fixture.writer);
    store_close(fixture.store);
    sqlite3_close(fixture.sql);
    return unlink(fixture.path) || rmdir(fixture.folder);
}

static void run_sql(const char *sql)
{
    if (sqlite3_exec(fixture.sql, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(fixture.sql));
}

static int64_t sql_number(const char *sql)
{
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(fixture.sql, sql, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    int64_t number = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return number;
}

static void put_detail(struct job_detail *detail, bool is_foreign)
{
    struct folder_origin origin = {.path = "/somewhere", .is_foreign = is_foreign};
    MUST(store_put_folder(fixture.writer, detail, &origin, &error));
}

/* A job with a source_id is a monitor's, and user "eve" has her own folders. */
static void put(const struct job *job)
{
    struct job_detail detail = {.job = *job};
    if (job->source_id[0])
        put_detail(&detail, strcmp(job->user, "eve") == 0);
    else
        MUST(store_put_import(fixture.writer, job, &error));
}

static void flush(void)
{
    MUST(store_flush(fixture.writer, &error));
}

static void each_job(const struct job_query *query,
                     int (*take)(void *, const struct job *, struct error *), void *context)
{
    MUST(store_each_job(fixture.store, query, &(struct job_sink){take, context}, &error));
}

static int copy_job(void *context, const struct job *job, struct error *failure)
{
    (void)failure;
    *(struct job *)context = *job;
    return 0;
}

static uint64_t hash_job(const struct job *job)
{
    uint64_t hash = hash_bytes(HASH_START, job->tags.packed, job->tags.length);
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        enum cell_type type = job_column(column)->type;
        union cell cell = job_get(job, column);
        if (!cell_is_known(type, cell))
            hash = hash_bytes(hash, "?", 1);
        else if (type == CELL_TEXT)
            hash = hash_bytes(hash, cell.text, strlen(cell.text) + 1);
        else
            hash = hash_bytes(hash, &cell, sizeof cell);
    }
    return hash;
}

struct digest {
    uint64_t sum;
    int64_t count;
};

static int add_to_digest(void *context, const struct job *job, struct error *failure)
{
    (void)failure;
    struct digest *digest = context;
    digest->sum += hash_job(job);
    digest->count++;
    return 0;
}

static struct digest digest_of(const struct job_filter *filter)
{
    struct digest digest = {0};
    each_job(&(struct job_query){.filter = filter, .columns = JOB_ALL_COLUMNS, .with_tags = true},
             add_to_digest, &digest);
    return digest;
}

static int64_t below(uint64_t *seed, int64_t limit)
{
    return (int64_t)(next_random(seed) % (uint64_t)limit);
}

static int64_t maybe(uint64_t *seed, int64_t limit)
{
    return below(seed, 5) ? below(seed, limit) : UNKNOWN;
}

#define ONE_OF(seed, ...) \
    ((const char *[]){__VA_ARGS__})[below(seed, ARRAY_LENGTH(((const char *[]){__VA_ARGS__})))]

TEST(every_column_comes_back_exactly)
{
    struct job job;
    job_clear(&job);
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        enum cell_type type = job_column(column)->type;
        char text[64];
        TEXT_FORMAT(text, "007 '\"\n\xff %zu", column);
        union cell cell = {.integer = INT64_C(200000000000000) + (int64_t)column};
        if (type == CELL_TEXT)
            cell.text = job_column_choices(column) ? job_column_choices(column)[2] : text;
        else if (cell_type_is_real(type))
            cell.real = 0.1 + (double)column;
        assert_true(job_set(&job, column, cell));
    }
    MUST(tags_add(&job.tags, "a'b=c\"d", &error));
    MUST(tags_add(&job.tags, "empty=", &error));
    put(&job);
    flush();
    assert_int_equal(digest_of(NULL).sum, hash_job(&job));
    assert_int_equal(sql_number("SELECT count(*) FROM job_tags WHERE value IN ('', 'c\"d')"), 2);
    assert_int_equal(store_has_loaded(fixture.store, &job, &error), 1);
    job.wall_ms++;
    assert_int_equal(store_has_loaded(fixture.store, &job, &error), 0);
}

TEST(the_view_has_the_public_columns_in_order)
{
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(fixture.sql, "SELECT * FROM jobs", -1, &statement, NULL),
                     SQLITE_OK);
    int index = 0;
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (job_column_is_public(column))
            assert_string_equal(sqlite3_column_name(statement, index++), job_column(column)->name);
    }
    assert_string_equal(sqlite3_column_name(statement, index++), "row_id");
    assert_int_equal(sqlite3_column_count(statement), index);
    sqlite3_finalize(statement);
}

static void make_plain_job(struct job *job, int number, uint64_t *seed)
{
    job_clear(job);
    TEXT_FORMAT(job->job_id, "%d", number);
    TEXT_COPY(job->name, ONE_OF(seed, "", "a", "A", "a%", "it's"));
    job->attempt = 1;
    job->state = (enum job_state)below(seed, 4);
    job->started_ms = maybe(seed, 100);
    job->wall_ms = maybe(seed, 9);
    job->cpus = below(seed, 5) ? (double)below(seed, 4) / 2 : NAN;
    job->totals[METRIC_CPU] = maybe(seed, 1000);
    job->max_rss_bytes = maybe(seed, 1000);
    job->memory_limit_bytes = maybe(seed, 7);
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
    const char *names[] = {"started", "job_id", "cpu_efficiency", "memory_efficiency"};
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(names); i++) {
        struct job_order order = {(size_t)job_column_find(span_of(names[i / 2])), i % 2};
        struct order_check check = {order, -INFINITY, 0};
        struct job_query query = {
            .columns = UINT64_C(1) << order.column, .order = {order}, .order_count = 1};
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
    each_job(&(struct job_query){.columns = JOB_ALL_COLUMNS}, write_from_the_sink, &writes);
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

static void make_monitor(struct job_detail *detail, const char *host, int64_t delay_ms)
{
    job_detail_clear(detail);
    TEXT_COPY(detail->job.job_id, "7");
    TEXT_COPY(detail->job.scheduler, "slurm");
    TEXT_COPY(detail->job.host, host);
    TEXT_FORMAT(detail->job.source_id, "%s+%" PRId64, host, delay_ms);
    detail->job.started_ms = START_MS + delay_ms;
    detail->job.wall_ms = 4000;
}

static void add_point(struct job_detail *detail, int64_t offset_ms, int64_t rss, int64_t cpu)
{
    struct series_point point = {.offset_ms = offset_ms};
    sample_set(&point.sample, METRIC_RSS, rss);
    sample_set(&point.sample, METRIC_CPU, cpu);
    assert_int_equal(series_append(&detail->series, &point), 0);
}

static void read_only_detail(struct job_detail *detail)
{
    job_detail_free(detail);
    flush();
    assert_int_equal(sql_number("SELECT count(*) FROM jobs"), 1);
    MUST(store_read_detail(fixture.store, sql_number("SELECT row_id FROM jobs"), detail, &error));
}

TEST(the_series_of_nodes_sums_cpu_and_keeps_the_highest_memory)
{
    struct job_detail detail;
    for (int copy = 0; copy < 2; copy++) {
        make_monitor(&detail, "n1", 0);
        text_append(detail.job.source_id, JOB_TEXT_SIZE, "/%d", copy);
        add_point(&detail, 0, 10, 0);
        add_point(&detail, 2000, 50, 200);
        add_point(&detail, 4000, 10, 400);
        put_detail(&detail, false);
        job_detail_free(&detail);
    }
    make_monitor(&detail, "n2", 1000);
    add_point(&detail, 0, 5, 0);
    add_point(&detail, 4000, 30, 4000);
    detail.snapshot = strdup("threads");
    put_detail(&detail, false);
    read_only_detail(&detail);
    const int64_t expected[][3] = {
        {0, 10, 0}, {1000, 50, 100}, {2000, 50, 1200}, {4000, 30, 3400}, {5000, 30, 4400}};
    assert_int_equal(detail.series.count, ARRAY_LENGTH(expected));
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++) {
        const struct series_point *point = &detail.series.points[i];
        assert_int_equal(point->offset_ms, expected[i][0]);
        assert_int_equal(sample_get(&point->sample, METRIC_RSS), expected[i][1]);
        assert_int_equal(sample_get(&point->sample, METRIC_CPU), expected[i][2]);
    }
    assert_string_equal(detail.snapshot, "threads");
    job_detail_free(&detail);
}

TEST(a_long_series_is_thinned_and_a_cut_one_never_replaces_it)
{
    struct job_detail detail;
    for (int64_t points = 5000; points > 0; points -= 4000) {
        make_monitor(&detail, "n1", 0);
        for (int64_t i = 1; i <= points; i++)
            add_point(&detail, i * 1000, i == 3333 ? 999 : 5, i);
        detail.snapshot = points == 5000 ? strdup("threads") : NULL;
        put_detail(&detail, false);
        read_only_detail(&detail);
        struct sample highest = {0};
        for (size_t i = 0; i < detail.series.count; i++)
            sample_raise(&highest, &detail.series.points[i].sample);
        assert_in_range(detail.series.count, 256, STORE_MAX_SERIES_POINTS);
        assert_int_equal(sample_get(&highest, METRIC_RSS), 999);
        assert_int_equal(sample_get(&highest, METRIC_CPU), 5000);
        assert_string_equal(detail.snapshot, "threads");
        job_detail_free(&detail);
    }
}

TEST(damaged_values_read_as_unknown_and_stop_no_load)
{
    const char *damage[] = {
        "-1",        "-9223372036854775808", "9223372036854775807",       "9e999", "'ab'",
        "x'00ff00'", "zeroblob(9000)",       "'z' || hex(zeroblob(9000))"};
    struct job_detail detail;
    make_monitor(&detail, "n1", 0);
    add_point(&detail, 0, 1, 1);
    put_detail(&detail, false);
    job_detail_free(&detail);
    for (size_t i = 0; i < ARRAY_LENGTH(damage); i++) {
        make_monitor(&detail, "n2", (int64_t)i);
        put_detail(&detail, false);
        flush();
        char sql[400];
        run_sql("BEGIN");
        for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
            const char *name = job_column(column)->name;
            if (job_column_is_derived(column) || strstr("job_id scheduler attempt user", name))
                continue;
            TEXT_FORMAT(sql, "UPDATE job_rows SET %s = %s; UPDATE records SET %s = %s", name,
                        damage[i], name, damage[i]);
            run_sql(sql);
        }
        TEXT_FORMAT(sql,
                    "UPDATE job_rows SET tags = %s; UPDATE totals SET jobs = %s;"
                    "UPDATE recordings SET series = %s, snapshot = %s; COMMIT",
                    damage[i], damage[i], damage[i], damage[i]);
        run_sql(sql);
        struct job job;
        each_job(&(struct job_query){.columns = JOB_ALL_COLUMNS, .with_tags = true}, copy_job,
                 &job);
        assert_int_equal(job.state, STATE_UNKNOWN);
        assert_int_equal(job.started_ms, UNKNOWN);
        assert_true(isnan(job.cpus));
        assert_true(job.max_rss_bytes == (i == 2 ? INT64_MAX : UNKNOWN));
        job_detail_clear(&detail);
        MUST(store_read_detail(fixture.store, job.row_id, &detail, &error));
        assert_int_equal(detail.series.count, 0);
        job_detail_free(&detail);
        int64_t count;
        MUST(store_count_jobs(fixture.store, NULL, &count, &error));
        assert_int_equal(count, sql_number("SELECT count(*) FROM jobs"));
    }
}

/* Few ids, hosts and times, so that records often meet, and often only nearly. */
static void make_random_record(struct job *job, int serial, uint64_t *seed)
{
    job_clear(job);
    int64_t id = below(seed, 2);
    TEXT_FORMAT(job->job_id, "%" PRId64, 10 + id);
    if (below(seed, 3) == 0) {
        TEXT_COPY(job->raw_job_id, job->job_id);
        TEXT_FORMAT(job->job_id, "9_%" PRId64, id);
    }
    TEXT_COPY(job->cluster, ONE_OF(seed, "", "a", "a", "b"));
    TEXT_COPY(job->scheduler, ONE_OF(seed, "slurm", "slurm", "slurm", ""));
    TEXT_COPY(job->user, ONE_OF(seed, "ann", "ann", "ann", "eve"));
    TEXT_COPY(job->host, ONE_OF(seed, "n1", "n2", "n10"));
    TEXT_COPY(job->name, ONE_OF(seed, "", "x", "y"));
    job->attempt = 1 + (below(seed, 4) == 0);
    job->state = (enum job_state)(1 + below(seed, 8));
    job->exit_status = below(seed, 3) ? UNKNOWN : below(seed, 2);
    job->started_ms = START_MS + below(seed, 4) * 50 * SECOND_MS + serial;
    job->started_ms += below(seed, 6) ? 0 : 40 * MINUTE_MS;
    job->wall_ms = below(seed, 80) * SECOND_MS;
    job->max_rss_bytes = maybe(seed, 1000);
    job->totals[METRIC_CPU] = maybe(seed, 1000);
    job->cpus = (double)below(seed, 4);
    job->nodes = maybe(seed, 4);
    job->stalled_ms = maybe(seed, 3);
    job->scope = (enum job_scope)below(seed, 3);
    MUST(tags_add(&job->tags, ONE_OF(seed, "k=1", "k=2", "m=1"), &error));
    if (below(seed, 4) == 0) {
        TEXT_COPY(job->workflow, "flow");
        TEXT_COPY(job->workflow_task, ONE_OF(seed, "1/a", "1/b"));
    }
    if (below(seed, 5) < 3) {
        TEXT_FORMAT(job->source_id, "s%d", serial);
        TEXT_COPY(job->cgroup, ONE_OF(seed, "/j", "/j", "pid:1"));
        TEXT_COPY(job->step, below(seed, 8) ? "" : job->source_id);
    }
}

/* What a load saw of the same source while the job still ran. */
static void make_earlier(struct job *job, const struct job *final)
{
    *job = *final;
    if (final->state == STATE_RUNNING || final->wall_ms == 0)
        return;
    job->state = STATE_RUNNING;
    job->exit_status = UNKNOWN;
    job->wall_ms /= 3;
    job->max_rss_bytes = is_known(job->max_rss_bytes) ? job->max_rss_bytes / 2 : UNKNOWN;
}

static void load_shuffled(const struct job **jobs, size_t count, uint64_t *seed)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = i + (size_t)below(seed, (int64_t)(count - i));
        const struct job *job = jobs[other];
        jobs[other] = jobs[i];
        jobs[i] = job;
        put(job);
        if (below(seed, 2))
            flush();
    }
    flush();
}

TEST(the_order_of_loading_never_shows)
{
    static struct job jobs[16];
    const struct job *order[ARRAY_LENGTH(jobs)];
    const char *trials = getenv("STORE_TEST_TRIALS");
    int64_t merged = 0;
    for (uint64_t trial = 0; trial < (trials ? strtoull(trials, NULL, 10) : 100); trial++) {
        uint64_t seed = trial;
        size_t sources = 2 + (size_t)below(&seed, 7);
        for (size_t i = 0; i < sources; i++) {
            make_random_record(&jobs[i], (int)i, &seed);
            make_earlier(&jobs[sources + i], &jobs[i]);
        }
        struct digest first = {0};
        for (int round = 0; round < 4; round++) {
            /* The first round has the final records alone. */
            size_t count = round ? 2 * sources : sources;
            for (size_t i = 0; i < count; i++)
                order[i] = &jobs[i];
            load_shuffled(order, count, &seed);
            struct digest digest = digest_of(NULL);
            first = round ? first : digest;
            if (digest.sum != first.sum)
                fail_msg("trial %" PRIu64 ", round %d: the rows differ", trial, round);
            assert_int_equal(sql_number("SELECT jobs FROM totals"), digest.count);
            assert_int_equal(sql_number("SELECT count(*) FROM records WHERE row_id NOT IN"
                                        " (SELECT id FROM job_rows WHERE NOT is_import)"),
                             0);
            if (round != 2) /* so the last round loads everything again */
                run_sql("BEGIN; DELETE FROM job_rows; DELETE FROM records; DELETE FROM job_tags;"
                        "UPDATE totals SET jobs = 0; COMMIT");
        }
        merged += (int64_t)sources - first.count;
    }
    assert_true(merged > 30);
}

static void count_warning(void *context, const char *message)
{
    assert_non_null(strstr(message, "job 7 has over 16384 folders"));
    ++*(int *)context;
}

TEST(a_job_with_too_many_folders_is_named_and_spares_other_users)
{
    int warnings = 0;
    struct warner warner = {count_warning, &warnings};
    store_writer_free(fixture.writer);
    MUST(store_writer_new(&fixture.writer, fixture.store, &warner, &error));
    struct job_detail detail;
    make_monitor(&detail, "n1", 0);
    TEXT_COPY(detail.job.user, "eve");
    put_detail(&detail, true);
    flush();
    /* Copying the record is much quicker than loading that many. */
    for (int count = 1; count < STORE_MAX_RECORDS_PER_JOB; count *= 2)
        run_sql("INSERT INTO records (row_id, is_import, is_foreign, job_id, user)"
                " SELECT row_id, 0, 1, job_id, user FROM records");
    const char *hosts[] = {"n2", "n3", "n4"};
    for (size_t i = 0; i < ARRAY_LENGTH(hosts); i++) {
        make_monitor(&detail, hosts[i], 0);
        TEXT_COPY(detail.job.user, i ? "ann" : "eve");
        put_detail(&detail, true);
    }
    flush();
    assert_int_equal(warnings, 1);
    assert_int_equal(store_writer_counts(fixture.writer).problems, 1);
    assert_int_equal(sql_number("SELECT count(*) FROM jobs WHERE user = 'eve'"), 2);
    assert_int_equal(sql_number("SELECT nodes_seen FROM jobs WHERE user = 'ann'"), 2);
}

static int list_job(void *context, const struct job *job, struct error *failure)
{
    (void)failure;
    text_append(context, 200, "%s%s ", job->job_id, job->step);
    return 0;
}

TEST(totals_count_a_step_only_without_its_job)
{
    static const struct {
        const char *id, *step, *name;
        int64_t attempt, years_later;
    } rows[] = {{"1", "", "job", 1, 0},
                {"1", "a", "tool", 1, 0},
                {"1", "b", "tool", 2, 0},
                {"1", "c", "tool", 1, 6},
                {"2", "d", "tool", 1, 0}};
    for (size_t i = 0; i < ARRAY_LENGTH(rows); i++) {
        struct job_detail detail;
        make_monitor(&detail, "n1", rows[i].years_later * 365 * DAY_MS + (int64_t)i);
        TEXT_COPY(detail.job.job_id, rows[i].id);
        TEXT_COPY(detail.job.step, rows[i].step);
        TEXT_COPY(detail.job.name, rows[i].name);
        detail.job.attempt = rows[i].attempt;
        put_detail(&detail, false);
    }
    flush();
    char listed[200] = "";
    struct job_query query = {.columns = JOB_ALL_COLUMNS, .without_covered_steps = true};
    each_job(&query, list_job, listed);
    assert_string_equal(listed, "1 1b 1c 2d ");
    struct job_filter filter = {{{job_column_find(span_of("name")), .value = "tool"}},
                                .term_count = 1,
                                .since_ms = UNKNOWN,
                                .until_ms = UNKNOWN};
    query.filter = &filter;
    listed[0] = '\0';
    each_job(&query, list_job, listed);
    assert_string_equal(listed, "1a 1b 1c 2d ");
}

int main(void)
{
#define WITH_STORE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_STORE(every_column_comes_back_exactly),
        WITH_STORE(the_view_has_the_public_columns_in_order),
        WITH_STORE(filters_choose_what_they_choose_in_memory),
        WITH_STORE(orders_put_unknown_last_and_limits_hold),
        WITH_STORE(a_reader_holds_no_lock_while_it_delivers),
        WITH_STORE(a_batch_waits_only_once_for_a_reader_that_never_leaves),
        WITH_STORE(the_series_of_nodes_sums_cpu_and_keeps_the_highest_memory),
        WITH_STORE(a_long_series_is_thinned_and_a_cut_one_never_replaces_it),
        WITH_STORE(damaged_values_read_as_unknown_and_stop_no_load),
        WITH_STORE(the_order_of_loading_never_shows),
        WITH_STORE(a_job_with_too_many_folders_is_named_and_spares_other_users),
        WITH_STORE(totals_count_a_step_only_without_its_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
