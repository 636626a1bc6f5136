/* Days of GPU readings and of energy meters, without a clock. */
#include "unit.h"

#include "monitor/gpu_ledger.h"
#include "monitor/node_energy.h"
#include "spool/files.h"

enum {
    ORIGIN_MS = 1000000,
    ROUND_MS = 5000,
};

static struct gpu_ledger ledger;
static struct job job;

static int begin(void **state)
{
    (void)state;
    ledger = (struct gpu_ledger){.interval_ms = ROUND_MS};
    job_clear(&job);
    return 0;
}

/* Of a GPU that is half busy at 400 W. */
static struct gpu_reading reading_at(int index, int count, int64_t from_ms, int64_t to_ms)
{
    int64_t span_ms = to_ms - from_ms;
    struct gpu_reading reading = {
        .protocol = GPU_PROTOCOL,
        .index = (uint8_t)index,
        .count = (uint8_t)count,
        .started_ms = ORIGIN_MS + from_ms,
        .at_ms = ORIGIN_MS + to_ms,
        .memory_bytes = 70 * GIB,
        .max_memory_bytes = 70 * GIB,
        .memory_limit_bytes = 80 * GIB,
        .power_limit_mw = 700000,
        .busy_ms = span_ms / 2,
        .spinning_ms = span_ms / 10,
        .energy_mj = span_ms * 400,
        .throttled_ms = span_ms / 4,
        .throttled_by_ms = {span_ms / 5, span_ms / 5, span_ms / 5},
        .xid_count = 12,
        .xid = 119,
        .model = "NVIDIA H100 80GB HBM3 MIG 1g.10gb",
    };
    TEXT_FORMAT(reading.uuid, "MIG-%08d-1111-2222-3333-444444444444", index);
    return reading;
}

static void run_rounds(int count, int64_t from_ms, int64_t to_ms, int64_t step_ms)
{
    for (int64_t at_ms = from_ms; at_ms <= to_ms; at_ms += step_ms) {
        for (int index = 0; index < count; index++) {
            struct gpu_reading reading = reading_at(index, count, from_ms, at_ms);
            reading.recent_max_memory_bytes = at_ms == from_ms + 3 * step_ms ? 79 * GIB : 0;
            gpu_ledger_add(&ledger, &reading);
        }
    }
}

static int64_t busy_ms_at(int64_t wall_ms, bool helper_runs)
{
    gpu_ledger_apply(&ledger, (struct gpu_moment){ORIGIN_MS, wall_ms, helper_runs}, &job);
    assert_int_equal(is_known(job.totals[METRIC_GPU_MEMORY]),
                     is_known(job.totals[METRIC_GPU_BUSY]));
    return job.totals[METRIC_GPU_BUSY];
}

TEST(totals_end_when_the_helper_falls_silent)
{
    run_rounds(2, 0, MINUTE_MS, ROUND_MS);
    assert_int_equal(busy_ms_at(MINUTE_MS + 9000, true), MINUTE_MS);
    assert_int_equal(job.totals[METRIC_GPU_ENERGY], 2 * 60 * 400);
    assert_int_equal(busy_ms_at(MINUTE_MS + 9000, false), UNKNOWN);
    assert_int_equal(busy_ms_at(MINUTE_MS + 11000, true), UNKNOWN);
}

TEST(a_late_start_counts_once_it_is_small_beside_the_job)
{
    run_rounds(1, MINUTE_MS, 10 * MINUTE_MS, ROUND_MS);
    assert_int_equal(busy_ms_at(10 * MINUTE_MS, true), UNKNOWN);
    struct gpu_reading reading = reading_at(0, 1, MINUTE_MS, HOUR_MS);
    gpu_ledger_add(&ledger, &reading);
    assert_int_equal(busy_ms_at(HOUR_MS, true), 59 * MINUTE_MS / 2);
}

TEST(a_rounds_delay_makes_no_peak_in_the_series)
{
    static const int64_t delays_ms[] = {900, 100, 950, 0, 500, 900, 0};
    struct sample before = {0};
    int64_t before_ms = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(delays_ms); i++) {
        int64_t at_ms = (int64_t)i * ROUND_MS, poll_ms = at_ms + delays_ms[i];
        struct gpu_reading reading = reading_at(0, 1, 0, at_ms);
        struct sample now = {0};
        gpu_ledger_add(&ledger, &reading);
        gpu_ledger_sample(&ledger, ORIGIN_MS + poll_ms, &now);
        int64_t span_ms = poll_ms - before_ms;
        int64_t energy_mj = sample_get(&now, METRIC_GPU_ENERGY);
        if (i) {
            assert_in_range(energy_mj - sample_get(&before, METRIC_GPU_ENERGY), span_ms * 390,
                            span_ms * 400);
            assert_in_range(sample_distance(&before, &now, METRIC_GPU_BUSY), span_ms * 490,
                            span_ms * 500);
            assert_in_range(reading.energy_mj - energy_mj, 0, SECOND_MS * 400);
        }
        before = now;
        before_ms = poll_ms;
    }
}

TEST(a_lost_gpu_ends_the_totals_and_keeps_its_error)
{
    run_rounds(2, 0, MINUTE_MS, ROUND_MS);
    struct gpu_reading lost = reading_at(1, 2, 0, MINUTE_MS + ROUND_MS);
    lost.flags = GPU_IS_LOST;
    lost.xid = 79;
    gpu_ledger_add(&ledger, &lost);
    assert_int_equal(busy_ms_at(MINUTE_MS + ROUND_MS, true), UNKNOWN);
    assert_int_equal(ledger.gpus[1].latest.xid, 79);
}

TEST(a_month_of_any_number_of_gpus_fits_in_its_room)
{
    static const struct {
        int gpus;
        size_t fewest_points;
    } cases[] = {{1, 32}, {8, 32}, {16, 16}, {56, 0}, {MAX_GPUS, 0}};
    const int64_t wall_ms = 30 * DAY_MS;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        begin(NULL);
        run_rounds(cases[i].gpus, 0, wall_ms, HOUR_MS);
        AUTO_FREE char *buffer = malloc(parts_text_buffer_bytes(MIB));
        struct parts_text text;
        struct part_list parts = {0};
        parts_text_begin(&text, buffer, MIB);
        gpu_ledger_put(&ledger, (struct gpu_moment){ORIGIN_MS, wall_ms, true}, GPU_PARTS_MAX_BYTES,
                       &text);
        assert_in_range(parts_text_end(&text), 1, GPU_PARTS_MAX_BYTES + 64);
        assert_int_equal(parts_decode(&parts, span_of(buffer), &(struct read_notes){0}, NULL), 0);
        assert_int_equal(parts.count, cases[i].gpus);
        const struct series *series = &parts.items[parts.count - 1].series;
        assert_in_range(series->count, cases[i].fewest_points, GPU_HISTORY_POINTS);
        if (series->count) {
            const struct sample *last = &series->points[series->count - 1].sample;
            assert_int_equal(sample_get(&series->points[0].sample, METRIC_GPU_MEMORY), 79 * GIB);
            assert_int_equal(sample_get(last, METRIC_GPU_BUSY), wall_ms / 2 * 1000);
        }
        parts_free(&parts);
    }
}

/* Returns the stalls of an hour in which a CPU is busy or not, and the GPUs do this. */
static int64_t stalls_in_an_hour(bool cpu_is_busy, struct gpu_signs each_minute)
{
    struct stall_tracker tracker;
    struct progress_signs signs = {.progress_stamp = UNKNOWN, .gpus = each_minute};
    job.stalls = 0;
    stall_init(&tracker, 10 * MINUTE_MS, &signs);
    while ((signs.at_ms += MINUTE_MS) < HOUR_MS) {
        signs.cpu_us += cpu_is_busy ? MINUTE_MS * 1000 : 0;
        signs.gpus.work_ms += each_minute.work_ms;
        stall_check(&tracker, &signs, &job);
    }
    return job.stalls;
}

TEST(a_busy_cpu_is_no_progress_only_while_every_gpu_spins)
{
    assert_int_equal(stalls_in_an_hour(false, (struct gpu_signs){3000}), 0);
    assert_int_equal(stalls_in_an_hour(false, (struct gpu_signs){100}), 1);
    assert_int_equal(job.stall_cause, STALL_QUIET);
    assert_int_equal(stalls_in_an_hour(true, (struct gpu_signs){0, true, false}), 0);
    assert_int_equal(stalls_in_an_hour(true, (struct gpu_signs){0, true, true}), 1);
    assert_int_equal(job.stall_cause, STALL_GPU_SPINNING);
}

#define RANGE_UJ INT64_C(262143328850)

TEST(a_counter_wraps_for_a_day)
{
    const struct meters meters = {METER_RAPL, 1, {{.range_uj = RANGE_UJ}}};
    struct node_energy energy = {0};
    for (int64_t at_ms = 0; at_ms <= DAY_MS; at_ms += 10 * SECOND_MS)
        node_energy_add(&energy, &meters, (int64_t[]){at_ms * 400000 % RANGE_UJ}, at_ms + 1);
    assert_int_equal(energy.total_uj, DAY_MS * 400000);
    assert_int_equal(energy.covered_ms, DAY_MS);
}

TEST(a_reset_or_a_gap_that_may_hide_a_wrap_is_left_out)
{
    const struct meters meters = {METER_RAPL, 1, {{.range_uj = RANGE_UJ}}};
    const int64_t readings[][2] = {{1000, 5000},    {2000, 6000}, {3000, 10},
                                   {4000, UNKNOWN}, {5000, 510},  {HOUR_MS, 900}};
    struct node_energy energy = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(readings); i++)
        node_energy_add(&energy, &meters, &readings[i][1], readings[i][0]);
    assert_int_equal(energy.total_uj, 1500);
    assert_int_equal(energy.covered_ms, 3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(totals_end_when_the_helper_falls_silent, begin),
        cmocka_unit_test_setup(a_late_start_counts_once_it_is_small_beside_the_job, begin),
        cmocka_unit_test_setup(a_rounds_delay_makes_no_peak_in_the_series, begin),
        cmocka_unit_test_setup(a_lost_gpu_ends_the_totals_and_keeps_its_error, begin),
        cmocka_unit_test(a_month_of_any_number_of_gpus_fits_in_its_room),
        cmocka_unit_test_setup(a_busy_cpu_is_no_progress_only_while_every_gpu_spins, begin),
        cmocka_unit_test(a_counter_wraps_for_a_day),
        cmocka_unit_test(a_reset_or_a_gap_that_may_hide_a_wrap_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
