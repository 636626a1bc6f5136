/* Rows made from several records: their series, damage, limits, and the order of loading. */
#include "store_fixture.h"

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
        assert_in_range(detail.series.count, 256, RECORDING_MAX_POINTS);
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
        each_job(&(struct job_query){.columns = column_set_all(), .with_tags = true}, copy_job,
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
        size_t distinct = 2 + (size_t)below(&seed, 7);
        for (size_t i = 0; i < distinct; i++) {
            make_random_record(&jobs[i], (int)i, &seed);
            make_earlier(&jobs[distinct + i], &jobs[i]);
        }
        struct digest first = {0};
        for (int round = 0; round < 4; round++) {
            /* The first round has the final records alone. */
            size_t count = round ? 2 * distinct : distinct;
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
        merged += (int64_t)distinct - first.count;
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
    struct job_query query = {.columns = column_set_all(), .without_covered_steps = true};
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
    const struct CMUnitTest tests[] = {
        WITH_STORE(the_series_of_nodes_sums_cpu_and_keeps_the_highest_memory),
        WITH_STORE(a_long_series_is_thinned_and_a_cut_one_never_replaces_it),
        WITH_STORE(damaged_values_read_as_unknown_and_stop_no_load),
        WITH_STORE(the_order_of_loading_never_shows),
        WITH_STORE(a_job_with_too_many_folders_is_named_and_spares_other_users),
        WITH_STORE(totals_count_a_step_only_without_its_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
