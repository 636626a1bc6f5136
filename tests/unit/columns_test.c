/* Walks the column table: each column goes through a folder, the store and a merge by its row
 * alone. */
#include <fcntl.h>

#include "spool/files.h"
#include "spool/record.h"
#include "store_fixture.h"

/* What memory that was never cleared may hold. */
static void make_dirty(struct job *job)
{
    memset(job, 0xa5, sizeof *job);
}

static union cell sample_value(enum column_id column, char text[JOB_TEXT_SIZE])
{
    const struct field *field = &job_columns[column].field;
    text_format(text, JOB_TEXT_SIZE, "007 '\"%%\n\xff %s", field->column.name);
    if (field->column.type == CELL_TEXT)
        return (union cell){.text = field->choices ? field->choices[1] : text};
    if (cell_type_is_real(field->column.type))
        return (union cell){.real = 0.25 + column};
    return (union cell){.integer = INT64_C(2000000000) + column};
}

static void assert_same_cell(const struct job *actual, const struct job *expected,
                             enum column_id column)
{
    if (cell_compare(job_column(column)->type, job_get(actual, column), job_get(expected, column)))
        fail_msg("%s was lost or changed", job_column(column)->name);
}

static void make_full(struct job *job)
{
    char text[JOB_TEXT_SIZE];
    make_dirty(job);
    job_clear(job);
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++)
        assert_true(job_set(job, column, sample_value(column, text)));
    MUST(tags_add(&job->tags, "a'b=c\"d", &error));
    MUST(tags_add(&job->tags, "empty=", &error));
}

/* Writes the job as a monitor does, and reads it into a dirty struct. */
static void through_folder(const struct job *job, struct job *read)
{
    struct monitor_status status;
    monitor_status_clear(&status);
    status.updated_ms = START_MS;
    AUTO_CLOSE int dir_fd = open(fixture.folder, O_RDONLY | O_DIRECTORY);
    AUTO_CLOSE int fd = openat(dir_fd, RECORD_FILE, O_WRONLY | O_CREAT | O_EXCL, 0600);
    struct read_notes notes = {0};
    assert_int_equal(record_write(fd, job, &status), 0);
    make_dirty(read);
    MUST(record_read_noting(dir_fd, read, &status, &notes, &error));
    assert_false(notes.has_unknown);
    assert_int_equal(unlinkat(dir_fd, RECORD_FILE, 0), 0);
}

static void read_only_row(struct job *row)
{
    flush();
    assert_int_equal(sql_number("SELECT count(*) FROM jobs"), 1);
    make_dirty(row);
    each_job(&(struct job_query){.columns = column_set_all(), .with_tags = true}, copy_job, row);
}

static void empty_store(void)
{
    run_sql("DELETE FROM job_rows; DELETE FROM records; DELETE FROM parts");
}

TEST(clearing_leaves_nothing_of_a_dirty_struct)
{
    struct job job;
    make_dirty(&job);
    job_clear(&job);
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (job_knows(&job, column))
            fail_msg("%s is not cleared", job_column(column)->name);
    }
    assert_int_equal(job.tags.length, 0);
}

TEST(each_row_says_how_it_merges)
{
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        const struct job_column *row = &job_columns[column];
        bool needs_leader = row->merge.role == ROLE_GRANT;
        for (enum relation relation = 0; relation < RELATION_COUNT; relation++)
            needs_leader |= row->merge.steps[relation] >= FOLLOW_LEADER;
        assert_true(!needs_leader || row->leader);
        assert_true(!row->leader || (job_columns[row->leader].merge.role == ROLE_USE &&
                                     !job_columns[row->leader].leader));
        /* Only the released columns have code of their own in merge/. */
        if (column > COLUMN_oom_kills && job_column_is_public(column) &&
            !job_column_is_derived(column))
            assert_int_not_equal(row->merge.role, ROLE_OWN_RULE);
        /* A reader that sees the end must have seen every figure. */
        assert_true(!job_column_is_public(column) || column < COLUMN_end_reason);
    }
}

TEST(each_column_survives_the_folder_and_the_store)
{
    struct job job;
    struct job read;
    AUTO_RECORD_LIST struct record_list list = {0};
    make_full(&job);
    through_folder(&job, &read);
    put(&read);
    flush();
    MUST(store_read_records(fixture.store, sql_number("SELECT row_id FROM jobs"), &list, &error));
    assert_int_equal(list.count, 1);
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++)
        assert_same_cell(&list.records[0]->job, &job, column);
    assert_int_equal(hash_job(&list.records[0]->job), hash_job(&job));
    assert_int_equal(sql_number("SELECT count(*) FROM job_tags WHERE value IN ('', 'c\"d')"), 2);
}

static void make_plain(struct job *job, const char *source_id, const char *host)
{
    make_dirty(job);
    job_clear(job);
    TEXT_COPY(job->job_id, "7");
    TEXT_COPY(job->source_id, source_id);
    TEXT_COPY(job->host, host);
    TEXT_COPY(job->scheduler, "slurm");
    job->started_ms = START_MS;
    job->wall_ms = MINUTE_MS;
}

/* Gives the job a value in the column, and in the one that it describes. */
static void give_value(struct job *job, enum column_id column)
{
    char text[JOB_TEXT_SIZE];
    job_set(job, column, sample_value(column, text));
    if (job_columns[column].leader)
        job_set(job, job_columns[column].leader, sample_value(job_columns[column].leader, text));
}

/* Records that differ in one of these are not one job, and a history has none of them. */
static bool decides_matching(enum column_id column)
{
    struct column_set set =
        COLUMN_SET(COLUMN_attempt, COLUMN_step, COLUMN_scheduler, COLUMN_user, COLUMN_host,
                   COLUMN_source_id, COLUMN_id_is_generated, COLUMN_workflow_task);
    return column_set_has(&set, column);
}

TEST(each_column_reaches_a_merged_row_from_whichever_record_has_it)
{
    static const char *const sources_and_hosts[][2] = {
        {"a", "n1"}, {"b", "n1"}, {"c", "n2"}, {"", ""}};
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (job_columns[column].merge.role == ROLE_OWN_RULE || decides_matching(column))
            continue;
        for (size_t owner = 0; owner < ARRAY_LENGTH(sources_and_hosts); owner++) {
            struct job job;
            struct job read;
            empty_store();
            for (size_t i = 0; i < ARRAY_LENGTH(sources_and_hosts); i++) {
                make_plain(&job, sources_and_hosts[i][0], sources_and_hosts[i][1]);
                if (i == owner)
                    give_value(&job, column);
                if (job.source_id[0])
                    through_folder(&job, &read);
                put(job.source_id[0] ? &read : &job);
            }
            read_only_row(&read);
            give_value(&job, column);
            /* One of two nodes' figure is not the job's. */
            if (job_columns[column].merge.steps[OTHER_NODE] == ADD_BOTH &&
                sources_and_hosts[owner][0][0])
                job_unset(&job, column);
            assert_same_cell(&read, &job, column);
        }
    }
}

/* A monitor with the same value in each metric, in its totals and at the end of its series. */
static void put_metrics(const char *source_id, const char *host, int64_t delay_ms, int64_t value)
{
    AUTO_DETAIL struct job_detail detail;
    job_detail_clear(&detail);
    make_plain(&detail.job, source_id, host);
    detail.job.started_ms += delay_ms;
    struct series_point points[2] = {{0}, {MINUTE_MS}};
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++) {
        detail.job.totals[metric] = value;
        sample_set(&points[0].sample, metric, 0);
        sample_set(&points[1].sample, metric, value * 1000 / metric_column_value(metric, 1000));
    }
    for (size_t i = 0; i < ARRAY_LENGTH(points); i++)
        assert_int_equal(series_append(&detail.series, &points[i]), 0);
    put_detail(&detail, false);
}

TEST(each_metric_merges_by_its_rule_in_the_row_and_in_the_series)
{
    static const struct {
        const char *host;
        int64_t delay_ms;
    } seconds[RELATION_COUNT] = {[SAME_COUNTERS] = {"n1", 0},
                                 [ONE_AFTER_OTHER] = {"n1", MINUTE_MS + 1},
                                 [OTHER_NODE] = {"n2", 0}};
    const int64_t first = INT64_C(3) << 40;
    const int64_t second = INT64_C(4) << 40;
    for (enum relation relation = 0; relation < RELATION_COUNT; relation++) {
        struct job row;
        AUTO_DETAIL struct job_detail detail;
        job_detail_clear(&detail);
        empty_store();
        run_sql("DELETE FROM recordings");
        put_metrics("a", "n1", 0, first);
        put_metrics("b", seconds[relation].host, seconds[relation].delay_ms, second);
        read_only_row(&row);
        MUST(store_read_detail(fixture.store, row.row_id, &detail, &error));
        const struct sample *last = &detail.series.points[detail.series.count - 1].sample;
        for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++) {
            bool adds =
                merge_step_adds(job_columns[column_of_metric(metric)].merge.steps[relation]);
            assert_int_equal(row.totals[metric], adds ? first + second : second);
            assert_int_equal(metric_column_value(metric, sample_get(last, metric)),
                             row.totals[metric]);
        }
        assert_int_equal(row.totals[METRIC_CPU],
                         relation == SAME_COUNTERS ? second : first + second);
        assert_int_equal(row.totals[METRIC_IO_PRESSURE],
                         relation == ONE_AFTER_OTHER ? first + second : second);
        assert_int_equal(row.totals[METRIC_RSS], second);
    }
}

static unsigned char *put_varint(unsigned char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (unsigned char)(value | 0x80);
    *at++ = (unsigned char)value;
    return at;
}

TEST(a_series_of_two_hundred_later_metrics_gives_up_ours)
{
    enum {
        LATER = 200
    };
    static char text[8192] = "jobmon-series 1";
    for (int i = 0; i < LATER; i++)
        text_append(text, sizeof text, " later_%d", i);
    text_append(text, sizeof text, " rss_bytes\n");
    unsigned char *point = (unsigned char *)text + strlen(text);
    unsigned char *at = put_varint(point + 3, 9);
    for (int left = LATER + 1; left > 0; left -= 7)
        *at++ = (unsigned char)(left > 7 ? 0xff : (1 << left) - 1);
    for (uint64_t i = 0; i <= LATER; i++)
        at = put_varint(at, 2 * (i << 20));
    ptrdiff_t body_bytes = at - point - 3;
    memcpy(point, (unsigned char[]){0, body_bytes & 0xff, body_bytes >> 8}, 3);
    uint64_t check = hash_bytes(HASH_START, point, (size_t)(at - point)) >> 24;
    at = mempcpy(at, (unsigned char[]){check & 0xff, check >> 8 & 0xff}, 2);

    struct series series = {0};
    struct read_notes notes = {0};
    MUST(series_decode(&series, (struct span){text, (size_t)((char *)at - text)}, &notes, &error));
    assert_true(notes.has_unknown && !notes.is_cut_off);
    assert_int_equal(series.count, 1);
    assert_int_equal(sample_get(&series.points[0].sample, METRIC_RSS), LATER << 20);
    series_free(&series);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clearing_leaves_nothing_of_a_dirty_struct),
        cmocka_unit_test(each_row_says_how_it_merges),
        WITH_STORE(each_column_survives_the_folder_and_the_store),
        WITH_STORE(each_column_reaches_a_merged_row_from_whichever_record_has_it),
        WITH_STORE(each_metric_merges_by_its_rule_in_the_row_and_in_the_series),
        cmocka_unit_test(a_series_of_two_hundred_later_metrics_gives_up_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
