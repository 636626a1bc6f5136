/* Each finding, and the near misses that must stay silent. */
#include "unit.h"

#include <string.h>

#include "analysis/findings/findings.h"

static struct job job;
static struct series_point points[200];
static struct series series = {points};
static struct part_list parts;
static struct findings found;
static struct finding_settings settings;

/* A healthy Slurm job of an hour: one busy CPU, and half of its memory. */
static void begin(void)
{
    job_clear(&job);
    series.count = 0;
    parts_free(&parts);
    free(settings.kinds);
    settings.kinds = calloc(finding_kind_count(), sizeof *settings.kinds);
    TEXT_COPY(job.scheduler, "slurm");
    job.state = STATE_SUCCEEDED;
    job.scope = SCOPE_JOB;
    job.memory_source = job.cpu_source = SOURCE_CGROUP_V2;
    job.end_reason = END_PROCESS_EXIT;
    job.wall_ms = job.totals[METRIC_CPU] = HOUR_MS;
    job.time_limit_ms = 4 * HOUR_MS;
    job.cpus = 1;
    job.max_rss_bytes = 2 * GIB;
    job.memory_limit_bytes = 4 * GIB;
    job.totals[METRIC_OOM_KILLS] = 0;
}

static const char *kinds(void)
{
    static char text[200];
    findings_of_job(&job, &series, &parts, &settings, &found);
    text[0] = '\0';
    for (size_t i = 0; i < found.count; i++) {
        const struct finding *finding = &found.items[i];
        text_append(text, sizeof text, "%s%s", i ? " " : "", finding->kind);
        /* Whole sentences, with no unknown figure in them. */
        assert_string_equal(finding->evidence + strlen(finding->evidence) - 1, ".");
        assert_string_equal(finding->remedy + strlen(finding->remedy) - 1, ".");
        assert_null(strstr(finding->evidence, " -"));
        assert_null(strstr(finding->evidence, "nan"));
    }
    return text;
}

#define EXPECT(expected) assert_string_equal(kinds(), expected)
#define SAYS(part) assert_non_null(strstr(found.items[0].evidence, part))

/* 100 points over the job's wall time. `gib_at` takes the share of the run that has passed. */
static void draw_memory(double (*gib_at)(double))
{
    for (series.count = 0; series.count < 100; series.count++) {
        double share = (double)(series.count + 1) / 100;
        struct series_point *point = &points[series.count];
        *point = (struct series_point){(int64_t)(share * (double)job.wall_ms)};
        sample_set(&point->sample, METRIC_RSS, (int64_t)(gib_at(share) * GIB));
    }
}

TEST(a_healthy_or_unknown_job_has_none)
{
    begin();
    job.kernel_peak_bytes = job.totals[METRIC_CACHE] = job.memory_limit_bytes;
    EXPECT("");
    job_clear(&job);
    EXPECT("");
    findings_of_job(&job, NULL, NULL, &(struct finding_settings){0}, &found);
    assert_int_equal(found.count, 0);
}

TEST(oom_tells_whose_limit_it_was)
{
    begin();
    job.state = STATE_OOM;
    job.exit_status = 137;
    job.totals[METRIC_OOM_KILLS] = 1;
    job.oom_limit = OOM_LIMIT_JOB;
    EXPECT("oom");
    SAYS("its own limit of 4.0 GiB");
    job.oom_limit = OOM_LIMIT_ABOVE;
    EXPECT("oom");
    SAYS("a ceiling above the job, or the machine's memory, not its limit of 4.0 GiB");
    job.oom_limit = OOM_LIMIT_INNER;
    EXPECT("oom");
    SAYS("a limit inside the job");
    job.state = STATE_SUCCEEDED;
    EXPECT("oom");
    assert_false(found.items[0].is_failure);

    job_clear(&job);
    job.state = STATE_OOM;
    EXPECT("oom");
}

static double flat_at_limit(double share)
{
    return share < 0.1 ? 1 : 3.95;
}

static double early_peak(double share)
{
    return share < 0.5 ? 3.95 : 1;
}

TEST(a_monitor_that_died_at_the_limit_was_a_victim)
{
    begin();
    job.state = STATE_LOST;
    job.end_reason = END_SILENCE;
    draw_memory(flat_at_limit);
    EXPECT("oom");
    SAYS("probably");
    draw_memory(early_peak);
    EXPECT("lost");
    job.end_reason = END_FAILED_POLLS;
    EXPECT("lost");
    SAYS("third failed poll");
}

TEST(others_use_is_not_the_jobs)
{
    begin();
    job.scope = SCOPE_SHARED;
    job.totals[METRIC_OOM_KILLS] = 3;
    job.totals[METRIC_THROTTLED] = job.totals[METRIC_IO_PRESSURE] = HOUR_MS;
    job.cpus = 64;
    EXPECT("");
    job.state = STATE_OOM;
    EXPECT("oom");
    SAYS("may not have been one of its own");
}

TEST(timeouts_and_cancellations_go_by_the_evidence)
{
    begin();
    job.time_limit_ms = job.wall_ms;
    EXPECT("");
    job.state = STATE_FAILED;
    job.exit_status = 1;
    EXPECT("");
    job.exit_status = 143;
    EXPECT("timeout");
    SAYS("probably");
    job.time_limit_ms = 2 * job.wall_ms;
    EXPECT("cancelled");
    SAYS("SIGTERM");
    job.exit_status = 139;
    EXPECT("");
    job.state = STATE_ENDED;
    EXPECT("");
    job.end_reason = END_SIGNAL;
    EXPECT("cancelled");
    job.state = STATE_TIMEOUT;
    EXPECT("timeout");
}

TEST(a_stall_is_now_or_over)
{
    begin();
    job.state = STATE_RUNNING;
    job.stalls = 1;
    job.last_stall_offset_ms = 40 * MINUTE_MS;
    job.stalled_ms = job.last_stall_ms = 20 * MINUTE_MS;
    EXPECT("stalled");
    SAYS("for 20m00s, from 40m00s after its start until now");
    assert_true(found.items[0].is_failure);
    job.last_stall_offset_ms = 10 * MINUTE_MS;
    job.stall_cause = STALL_PROGRESS_FILE;
    EXPECT("stalled");
    SAYS("progress file did not change");
    assert_false(found.items[0].is_failure);
}

static double leak(double share)
{
    return 1 + 2 * share;
}

static double late_leak(double share)
{
    return 1 + 4 * fmax(share - 0.5, 0);
}

static double collected_leak(double share)
{
    return 1 + 2 * share + 2 * fmod(share * 20, 1) / 5;
}

static double leak_then_exit(double share)
{
    return share < 0.8 ? leak(share) : 0;
}

static double ramp(double share)
{
    return 3 * fmin(share / 0.7, 1);
}

static double levelling_off(double share)
{
    return 3 * (1 - exp(-5 * share));
}

static double growing_spikes(double share)
{
    return lround(share * 100) % 10 ? 1 : leak(share);
}

static double one_step(double share)
{
    return share < 0.85 ? 1 : 3;
}

TEST(growth_is_steady_and_lasts)
{
    double (*const leaks[])(double) = {leak, late_leak, collected_leak, leak_then_exit};
    double (*const others[])(double) = {ramp, levelling_off, growing_spikes, one_step};
    begin();
    for (size_t i = 0; i < ARRAY_LENGTH(leaks); i++) {
        draw_memory(leaks[i]);
        EXPECT("memory-growth");
        draw_memory(others[i]);
        EXPECT("");
    }
    job.state = STATE_RUNNING;
    draw_memory(leak);
    EXPECT("memory-growth");
    SAYS("will reach its limit of 4.0 GiB in another 30m00s, before its time is up");

    job.wall_ms = job.totals[METRIC_CPU] = 20 * SECOND_MS;
    draw_memory(leak);
    EXPECT("memory-growth");
    job.memory_limit_bytes = 64 * GIB;
    EXPECT("");
}

static void add_program(const char *name, double (*gib_at)(double))
{
    struct part part;
    part_clear(&part);
    part.kind = PART_PROGRAM;
    TEXT_COPY(part.name, name);
    draw_memory(gib_at);
    for (size_t i = 0; i < series.count; i += 3)
        assert_int_equal(series_append(&part.series, &points[i]), 0);
    assert_int_equal(parts_append(&parts, &part), 0);
}

TEST(growth_names_the_program_that_grows_and_no_other)
{
    begin();
    add_program("large", flat_at_limit);
    add_program("late", one_step);
    draw_memory(leak);
    EXPECT("memory-growth");
    assert_null(strstr(found.items[0].evidence, "Most of that"));
    add_program("leaky", leak);
    EXPECT("memory-growth");
    SAYS("Most of that was leaky,");
    parts_free(&parts);
}

TEST(growth_names_a_program_that_had_ended_by_the_last_poll)
{
    begin();
    add_program("leaky", leak);
    /* The job's last point has the peak from before the exit, and the program's has nothing. */
    struct series_point last = points[series.count - 1];
    sample_set(&last.sample, METRIC_RSS, 0);
    assert_int_equal(series_append(&parts.items[0].series, &last), 0);
    EXPECT("memory-growth");
    SAYS("Most of that was leaky,");
    parts_free(&parts);
}

TEST(throttling_counts_beside_cpu_time)
{
    begin();
    job.totals[METRIC_THROTTLED] = HOUR_MS;
    job.cpu_quota = 1;
    EXPECT("cpu-throttled");
    job.cpus = job.cpu_quota = 64;
    job.totals[METRIC_CPU] = 64 * HOUR_MS;
    EXPECT("");
}

TEST(memory_pressure_takes_a_cost_and_a_want_of_room)
{
    begin();
    job.totals[METRIC_MEMORY_PRESSURE] = HOUR_MS / 4;
    EXPECT("");
    job.max_rss_bytes = 4 * GIB;
    EXPECT("memory-pressure");
    job.totals[METRIC_MEMORY_PRESSURE] = MINUTE_MS;
    job.totals[METRIC_SWAP] = GIB;
    EXPECT("");

    job.totals[METRIC_MEMORY_PRESSURE] = UNKNOWN;
    job.totals[METRIC_MAJOR_FAULTS] = 2000;
    EXPECT("");
    job.totals[METRIC_MAJOR_FAULTS] = 2000000;
    EXPECT("memory-pressure");
    SAYS("1.0 GiB of it was swapped out");
}

static void draw_io(int64_t busy_points, double cpus)
{
    draw_memory(early_peak);
    for (size_t i = 0; i < series.count; i++) {
        sample_set(&points[i].sample, METRIC_CPU, (int64_t)(cpus * 1000) * points[i].offset_ms);
        if (i % 5 == 0)
            sample_set(&points[i].sample, METRIC_IO_READ, MIN((int64_t)i, busy_points) * GIB);
    }
}

TEST(io_wait_with_and_without_the_kernels_figure)
{
    begin();
    job.totals[METRIC_IO_PRESSURE] = HOUR_MS * 3 / 4;
    EXPECT("");
    job.totals[METRIC_CPU] = HOUR_MS / 10;
    EXPECT("io-wait");
    job.nodes = job.nodes_seen = 4;
    EXPECT("io-wait");

    job.totals[METRIC_IO_PRESSURE] = UNKNOWN;
    draw_io(100, 0.1);
    EXPECT("io-wait");
    SAYS("probably");
    draw_io(20, 0.1);
    EXPECT("");
    draw_io(100, 0.6);
    EXPECT("");
}

TEST(only_a_request_can_be_idle)
{
    begin();
    job.cpus = 16;
    EXPECT("idle-cpus");
    SAYS("asked for 16 CPUs and used 1.0");
    TEXT_COPY(job.step, "1");
    EXPECT("");
    job.step[0] = job.scheduler[0] = '\0';
    job.memory_limit_bytes = 64 * GIB;
    EXPECT("");
    job.cpu_quota = 16;
    EXPECT("idle-cpus");

    begin();
    job.cpus = 2;
    job.totals[METRIC_CPU] = 0;
    job.memory_limit_bytes = 64 * GIB;
    job.memory_source = SOURCE_SACCT;
    EXPECT("idle-memory");
    TEXT_COPY(job.scheduler, "gridengine");
    EXPECT("idle-memory");
    assert_non_null(strstr(found.items[0].remedy, "gives that as maxvmem."));
    job.nodes = 2;
    job.nodes_seen = 1;
    EXPECT("");
    job.nodes = 1;
    job.cpus = 16;
    job.wall_ms = 5 * SECOND_MS;
    EXPECT("");
}

static struct finding_setting *setting_of(const char *name)
{
    size_t kind = 0;
    while (strcmp(finding_kind_name(kind), name) != 0)
        kind++;
    return &settings.kinds[kind];
}

/* The job has the finding with the first threshold, and not with the second. */
static void expect_between(const char *kind, double reported, double silent)
{
    *setting_of(kind) = (struct finding_setting){.has_threshold = true, .threshold = reported};
    EXPECT(kind);
    setting_of(kind)->threshold = silent;
    EXPECT("");
}

TEST(each_threshold_moves_its_finding)
{
    begin();
    draw_memory(leak);
    expect_between("memory-growth", 1600, 1700);
    begin();
    job.max_rss_bytes = job.memory_limit_bytes;
    job.totals[METRIC_MEMORY_PRESSURE] = HOUR_MS / 20;
    expect_between("memory-pressure", 0.04, 0.06);
    begin();
    job.totals[METRIC_THROTTLED] = 3 * HOUR_MS;
    expect_between("cpu-throttled", 3, 3.1);
    begin();
    job.totals[METRIC_CPU] = HOUR_MS / 10;
    job.totals[METRIC_IO_PRESSURE] = HOUR_MS / 4;
    expect_between("io-wait", 0.25, 0.26);
    job.totals[METRIC_IO_PRESSURE] = UNKNOWN;
    draw_io(80, 0.1);
    expect_between("io-wait", 0.7, 0.9);
    begin();
    job.max_rss_bytes = 32 * GIB;
    job.memory_limit_bytes = 64 * GIB;
    expect_between("idle-memory", 0.5, 0.49);
    begin();
    job.cpus = 16;
    expect_between("idle-cpus", 0.0625, 0);
}

TEST(a_job_that_steadily_uses_most_of_its_cpus_is_told_how_many_to_ask_for)
{
    begin();
    job.cpus = 16;
    job.totals[METRIC_CPU] = 12 * HOUR_MS;
    *setting_of("idle-cpus") = (struct finding_setting){.has_threshold = true, .threshold = 0.8};
    EXPECT("idle-cpus");
    assert_non_null(strstr(found.items[0].remedy, "Ask for 12 CPUs"));
}

TEST(a_disabled_cause_still_explains_its_symptoms)
{
    begin();
    job.cpus = 16;
    job.totals[METRIC_THROTTLED] = HOUR_MS;
    EXPECT("cpu-throttled");
    setting_of("cpu-throttled")->is_disabled = true;
    EXPECT("");
    job.totals[METRIC_THROTTLED] = 0;
    EXPECT("idle-cpus");
}

/* Folders are other people's files, so any figure may be absurd. The sanitizers watch this one. */
TEST(absurd_figures_still_give_sentences)
{
    static const int64_t values[] = {UNKNOWN, 0, 1, 5000, GIB, 4 * GIB, INT64_MAX - 1, INT64_MAX};
    int64_t *const fields[] = {
        &job.wall_ms,       &job.time_limit_ms,      &job.exit_status,
        &job.max_rss_bytes, &job.memory_limit_bytes, &job.stalled_ms,
        &job.stalls,        &job.last_stall_ms,      &job.last_stall_offset_ms,
        &job.nodes,         &job.nodes_seen};
    uint64_t seed = 1;
    size_t total = 0;
    for (int trial = 0; trial < 5000; trial++) {
        begin();
        job.state = next_random(&seed) % (STATE_LOST + 1);
        job.cpus = (double)(next_random(&seed) % 64);
        for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
            *fields[i] = values[next_random(&seed) % ARRAY_LENGTH(values)];
        for (size_t i = 0; i < METRIC_RECORDED_COUNT; i++)
            job.totals[i] = values[next_random(&seed) % ARRAY_LENGTH(values)];
        for (series.count = 0; series.count < 12; series.count++) {
            struct series_point *point = &points[series.count];
            point->offset_ms = trial % 2 ? values[next_random(&seed) % ARRAY_LENGTH(values)]
                                         : (int64_t)series.count * (INT64_MAX / 12);
            for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++)
                sample_set(&point->sample, metric,
                           trial % 4 ? values[next_random(&seed) % ARRAY_LENGTH(values)]
                                     : point->offset_ms);
        }
        total += strlen(kinds());
    }
    assert_true(total > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_or_unknown_job_has_none),
        cmocka_unit_test(oom_tells_whose_limit_it_was),
        cmocka_unit_test(a_monitor_that_died_at_the_limit_was_a_victim),
        cmocka_unit_test(others_use_is_not_the_jobs),
        cmocka_unit_test(timeouts_and_cancellations_go_by_the_evidence),
        cmocka_unit_test(a_stall_is_now_or_over),
        cmocka_unit_test(growth_is_steady_and_lasts),
        cmocka_unit_test(growth_names_the_program_that_grows_and_no_other),
        cmocka_unit_test(growth_names_a_program_that_had_ended_by_the_last_poll),
        cmocka_unit_test(throttling_counts_beside_cpu_time),
        cmocka_unit_test(memory_pressure_takes_a_cost_and_a_want_of_room),
        cmocka_unit_test(io_wait_with_and_without_the_kernels_figure),
        cmocka_unit_test(only_a_request_can_be_idle),
        cmocka_unit_test(each_threshold_moves_its_finding),
        cmocka_unit_test(a_job_that_steadily_uses_most_of_its_cpus_is_told_how_many_to_ask_for),
        cmocka_unit_test(a_disabled_cause_still_explains_its_symptoms),
        cmocka_unit_test(absurd_figures_still_give_sentences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
