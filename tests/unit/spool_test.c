/* The job folder, written and read back, with simulated time. */
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "control/stop.h"
#include "model/job_column.h"
#include "proc/identity.h"
#include "proc/tree.h"
#include "spool/outcome.h"
#include "spool/reader.h"
#include "spool/writer.h"
#include "unit.h"

static char scratch[PATH_MAX / 2];
static struct folder_place place;
static struct folder_writer writer;
static struct job job;
static struct monitor_status status;
static struct job_detail detail;
static struct error error;
static int64_t folder_bytes;

static int set_up(void **state __attribute__((unused)))
{
    TEXT_FORMAT(scratch, "%s/spool_test.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    assert_non_null(mkdtemp(scratch));
    TEXT_FORMAT(place.path, "%s/spool/job", scratch);
    place.is_in_spool = true;
    writer_init(&writer, &place, 1000);
    job_clear(&job);
    job_detail_clear(&detail);
    TEXT_COPY(job.job_id, "7");
    TEXT_COPY(job.source_id, "source");
    job.attempt = 1;
    job.scope = SCOPE_JOB;
    monitor_status_clear(&status);
    status.updated_ms = clock_realtime_ms();
    return 0;
}

static int remove_entry(const char *path, const struct stat *entry __attribute__((unused)),
                        int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
    return remove(path);
}

static int tear_down(void **state __attribute__((unused)))
{
    writer_close(&writer);
    job_detail_free(&detail);
    return nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static int add_size(const char *path __attribute__((unused)), const struct stat *entry, int type,
                    struct FTW *walk __attribute__((unused)))
{
    folder_bytes += type == FTW_F ? entry->st_size : 0;
    return 0;
}

static void write_folder(enum write_depth depth)
{
    if (writer_write(&writer, &job, &status, depth, &error) < 0)
        fail_msg("%s", error.text);
}

static const struct job *read_folder(void)
{
    job_detail_free(&detail);
    if (spool_read_path(place.path, SPOOL_EVERYTHING, &detail, &error) < 0)
        fail_msg("%s", error.text);
    return &detail.job;
}

static void add_poll(int64_t offset_ms, int64_t rss_bytes)
{
    struct series_point poll = {.offset_ms = offset_ms};
    sample_set(&poll.sample, METRIC_RSS, rss_bytes);
    series_file_add(&writer.series, &poll, SERIES_CHANGED);
}

TEST(every_column_survives_the_record_at_its_longest)
{
    char text[JOB_TEXT_SIZE];
    memset(text, '\n', sizeof text - 1);
    text[sizeof text - 1] = '\0';
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        const struct field *field = &job_columns[column].field;
        enum cell_type type = field->column.type;
        union cell cell = {.integer = INT64_MAX / 1024 - (int64_t)column};
        if (type == CELL_TEXT)
            cell.text = field->choices ? field->choices[1]
                                       : text + sizeof text - MIN(field->size, sizeof text);
        if (cell_type_is_real(type))
            cell.real = 1234.03125;
        assert_true(job_set(&job, column, cell));
    }
    job.state = STATE_OOM;
    for (int tag = 0; tag < 15; tag++)
        assert_int_equal(
            tags_set(&job.tags, (struct span){text, 1 + (size_t)tag}, span_of(text), NULL), 0);
    write_folder(WRITE_FIGURES);
    const struct job *read = read_folder();
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (job_column(column)->type == CELL_TEXT)
            assert_string_equal(job_get(read, column).text, job_get(&job, column).text);
        else
            assert_int_equal(job_get(read, column).integer, job_get(&job, column).integer);
    }
    assert_int_equal(read->tags.length, job.tags.length);
    assert_memory_equal(read->tags.packed, job.tags.packed, job.tags.length);
}

TEST(three_silent_heartbeats_make_a_job_lost_until_the_next)
{
    status.updated_ms = clock_realtime_ms() - 2 * (int64_t)HEARTBEAT_MS;
    write_folder(WRITE_FIGURES);
    assert_int_equal(read_folder()->state, STATE_RUNNING);
    status.updated_ms -= HEARTBEAT_MS + 1;
    write_folder(WRITE_FIGURES);
    assert_int_equal(read_folder()->state, STATE_LOST);
    assert_false(spool_job_is_final(&detail));
    status.updated_ms = clock_realtime_ms();
    write_folder(WRITE_HEARTBEAT);
    assert_int_equal(read_folder()->state, STATE_RUNNING);
}

TEST(the_state_follows_the_evidence)
{
    static const struct {
        enum end_reason reason;
        int64_t exit_status, oom_kills, wall_ms;
        enum job_state state;
    } cases[] = {
        {END_STOP, 0, 1, 10, STATE_SUCCEEDED},
        {END_STOP, 1, 1, 10, STATE_OOM},
        {END_PROCESS_EXIT, UNKNOWN, 1, 10, STATE_OOM},
        {END_UNKNOWN, UNKNOWN, 1, 10, STATE_RUNNING},
        {END_STOP, 143, 0, 10, STATE_FAILED},
        {END_STOP, 143, 0, 100, STATE_TIMEOUT},
        {END_STOP, 1, 0, 100, STATE_FAILED},
        {END_PROCESS_EXIT, UNKNOWN, 0, 100, STATE_TIMEOUT},
        {END_PROCESS_EXIT, UNKNOWN, 0, 95, STATE_TIMEOUT},
        {END_PROCESS_EXIT, UNKNOWN, 0, 85, STATE_ENDED},
        {END_SIGNAL, UNKNOWN, UNKNOWN, 10, STATE_ENDED},
        {END_FAILED_POLLS, UNKNOWN, 0, 10, STATE_LOST},
    };
    job.time_limit_ms = 100;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        job.end_reason = cases[i].reason;
        job.exit_status = cases[i].exit_status;
        job.totals[METRIC_OOM_KILLS] = cases[i].oom_kills;
        job.wall_ms = cases[i].wall_ms;
        assert_int_equal(job_state_from_evidence(&job), cases[i].state);
    }
}

TEST(a_30_day_job_stays_small_and_keeps_its_one_poll_peak)
{
    const int64_t peak_at_ms = 3 * DAY_MS + 7 * SECOND_MS;
    uint64_t seed = 3;
    struct series_point poll = {0};
    for (; poll.offset_ms <= 30 * DAY_MS; poll.offset_ms += SECOND_MS) {
        /* Noise in every metric, so that the points compress as badly as a real job's can. */
        for (enum metric metric = 0;
             poll.offset_ms % MINUTE_MS == 0 && metric < METRIC_RECORDED_COUNT; metric++) {
            int64_t noise = (int64_t)(next_random(&seed) % (100 * GIB));
            sample_set(&poll.sample, metric,
                       noise +
                           (metrics[metric].fold == FOLD_TOTAL ? poll.sample.values[metric] : 0));
        }
        sample_set(&poll.sample, METRIC_RSS,
                   poll.offset_ms == peak_at_ms ? 9 * GIB : GIB + poll.offset_ms % 4093);
        series_file_add(&writer.series, &poll, SERIES_CHANGED);
        if (!series_file_is_filling(&writer.series))
            continue;
        write_folder(WRITE_SERIES);
        folder_bytes = 0;
        assert_int_equal(nftw(place.path, add_size, 8, 0), 0);
        /* Room must be left for a draft of the series, a snapshot and its draft, and the log. */
        assert_in_range(folder_bytes * 3 / 2, 1,
                        256 * KIB - 2 * (int64_t)SNAPSHOT_MAX_BYTES - LOG_MAX_BYTES);
    }
    series_file_finish_point(&writer.series);
    write_folder(WRITE_SERIES);
    read_folder();
    const struct series_point *points = detail.series.points;
    int peaks = 0;
    assert_in_range(detail.series.count, 250, 1100);
    for (size_t i = 1; i < detail.series.count; i++) {
        bool holds_peak = points[i - 1].offset_ms < peak_at_ms && peak_at_ms <= points[i].offset_ms;
        assert_int_equal(points[i].sample.values[METRIC_RSS] == 9 * GIB, holds_peak);
        assert_in_range(points[i].offset_ms - points[i - 1].offset_ms, 1, 6 * HOUR_MS);
        peaks += holds_peak;
    }
    assert_int_equal(peaks, 1);
    assert_int_equal(points[detail.series.count - 1].sample.values[METRIC_CPU],
                     poll.sample.values[METRIC_CPU]);
}

TEST(a_series_cut_anywhere_loads_up_to_its_last_whole_point)
{
    for (int64_t i = 1; i <= 20; i++)
        add_poll(i * 1000, i * MIB);
    write_folder(WRITE_SERIES);
    size_t count = 20;
    for (off_t length = writer.series.length; length >= 0; length--) {
        assert_int_equal(ftruncate(writer.series.fd, length), 0);
        read_folder();
        assert_in_range(count - detail.series.count, 0, length < writer.series.length);
        count = detail.series.count;
        for (size_t i = 0; i < count; i++)
            assert_int_equal(detail.series.points[i].sample.values[METRIC_RSS], (i + 1) * MIB);
    }
    assert_int_equal(count, 0);
}

TEST(a_quiet_stretch_is_closed_before_the_job_moves_again)
{
    add_poll(1000, MIB);
    for (int64_t offset_ms = 2000; offset_ms <= 60000; offset_ms += 1000) {
        struct series_point poll = {.offset_ms = offset_ms};
        sample_set(&poll.sample, METRIC_RSS, MIB);
        series_file_add(&writer.series, &poll, SERIES_UNCHANGED);
    }
    add_poll(61000, GIB);
    write_folder(WRITE_SERIES);
    read_folder();
    assert_int_equal(detail.series.count, 3);
    assert_int_equal(detail.series.points[1].offset_ms, 60000);
    assert_int_equal(detail.series.points[1].sample.values[METRIC_RSS], MIB);
}

TEST(a_peak_survives_writes_that_fail_for_a_long_time)
{
    struct rlimit usual;
    add_poll(1000, MIB);
    write_folder(WRITE_SERIES);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)writer.series.length + 3, usual.rlim_max}),
        0);
    int failures = 0;
    for (int64_t i = 2; i <= 1000; i++) {
        add_poll(i * 1000, i == 900 ? GIB : MIB + i);
        failures += writer_write(&writer, &job, &status, WRITE_SERIES, &error) < 0;
    }
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(failures, 999);
    write_folder(WRITE_SERIES);
    add_poll(1001000, MIB);
    write_folder(WRITE_SERIES);
    read_folder();
    assert_int_equal(detail.series.points[detail.series.count - 1].sample.values[METRIC_RSS], GIB);
}

TEST(a_deleted_spool_comes_back_whole_at_the_heartbeat)
{
    job.max_rss_bytes = 2 * MIB;
    add_poll(1000, 2 * MIB);
    write_folder(WRITE_SERIES);
    assert_int_equal(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    add_poll(2000, MIB);
    write_folder(WRITE_HEARTBEAT);
    assert_int_equal(read_folder()->max_rss_bytes, 2 * MIB);
    assert_int_equal(detail.series.count, 2);
}

TEST(a_live_folder_on_another_host_is_left_to_it_unless_the_job_was_requeued)
{
    place.is_in_spool = false;
    status.boot = 1;
    write_folder(WRITE_FIGURES);
    writer_close(&writer);
    status.boot = 2;
    assert_int_equal(writer_write(&writer, &job, &status, WRITE_FIGURES, &error), -EALREADY);
    job.attempt = 2;
    write_folder(WRITE_FIGURES);
    assert_int_equal(read_folder()->attempt, 2);
}

TEST(stop_never_signals_a_process_that_only_has_the_monitors_pid)
{
    /* This process poses as the stranger, under a monitor's name, and a signal would end it. */
    struct process self;
    assert_int_equal(prctl(PR_SET_NAME, MONITOR_PROCESS_NAME), 0);
    assert_int_equal(identity_read_process(getpid(), &self), 0);
    status.boot = identity_of_boot();
    status.pid_namespace = identity_of_pid_namespace();
    status.pid = getpid();
    status.start_ticks = self.start_ticks - 1;
    write_folder(WRITE_FIGURES);
    struct stop_request request = {.exit_status = 3, .deadline_ms = clock_uptime_ms() + 1000};
    assert_int_equal(stop_folder(&request, place.path, &error), -ESRCH);
    assert_int_equal(read_folder()->exit_status, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_column_survives_the_record_at_its_longest, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(three_silent_heartbeats_make_a_job_lost_until_the_next,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_state_follows_the_evidence, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_30_day_job_stays_small_and_keeps_its_one_poll_peak,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_series_cut_anywhere_loads_up_to_its_last_whole_point,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_quiet_stretch_is_closed_before_the_job_moves_again,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_peak_survives_writes_that_fail_for_a_long_time, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_deleted_spool_comes_back_whole_at_the_heartbeat, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(
            a_live_folder_on_another_host_is_left_to_it_unless_the_job_was_requeued, set_up,
            tear_down),
        cmocka_unit_test_setup_teardown(stop_never_signals_a_process_that_only_has_the_monitors_pid,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
