/* The kernel's counter files, and how their readings add up. */
#include "cgroup/counters.h"
#include "monitor/accumulator.h"
#include "unit.h"

static int64_t parsed(const struct metric_source *source, const char *text)
{
    int64_t value;
    return counter_parse(source, span_of(text), &value) == 0 ? value : UNKNOWN;
}

TEST(io_is_summed_over_devices)
{
    const struct metric_row *row = &metrics[METRIC_IO_WRITE];
    assert_int_equal(parsed(&row->v2, "8:0 rbytes=1 wbytes=20 wios=3\n7:0 \n8:16 wbytes=5\n"), 25);
    assert_int_equal(parsed(&row->v1, "8:0 Read 1\n8:0 Write 20\n8:16 Write 5\nTotal 26\n"), 25);
    assert_int_equal(parsed(&row->v2, ""), 0);
    assert_int_equal(parsed(&row->v2, "8:0 wbytes=x\n"), UNKNOWN);
}

TEST(pressure_is_the_some_line)
{
    const struct metric_source *source = &metrics[METRIC_IO_PRESSURE].v2;
    assert_int_equal(parsed(source, "some avg10=0.50 total=900\nfull avg10=0.00 total=70\n"), 900);
    assert_int_equal(parsed(source, ""), UNKNOWN);
}

TEST(times_become_microseconds)
{
    assert_int_equal(parsed(&metrics[METRIC_CPU].v1, "200000000000000\n"), 200000000000);
    assert_int_equal(parsed(&metrics[METRIC_CPU_SYSTEM].v1, "user 300\nsystem 100\n"), 1000000);
    assert_int_equal(parsed(&metrics[METRIC_CPU_USER].v1, "user 9223372036854775807\n"), UNKNOWN);
}

TEST(cache_leaves_shared_memory_out)
{
    assert_int_equal(parsed(&metrics[METRIC_CACHE].v2, "file_mapped 1\nfile 900\nshmem 200\n"),
                     700);
    assert_int_equal(parsed(&metrics[METRIC_RSS].v2, "anon 9223372036854775807\nshmem 1\n"),
                     UNKNOWN);
}

static int64_t cpu_time_after(bool counts_from_zero, const int64_t *readings_ms)
{
    struct accumulator accumulator;
    struct job job;
    job_clear(&job);
    struct metric_set from_zero = {0};
    metric_set_put(&from_zero, METRIC_CPU, counts_from_zero);
    accumulator_init(&accumulator, from_zero);
    for (; is_known(*readings_ms); readings_ms++) {
        struct sample raw = {0};
        struct sample point;
        sample_set(&raw, METRIC_CPU, *readings_ms * 1000);
        accumulator_add(&accumulator, &raw, UNKNOWN, &point);
    }
    accumulator_apply(&accumulator, &job);
    assert_int_equal(job.max_rss_bytes, UNKNOWN);
    return job.totals[METRIC_CPU];
}

TEST(cpu_time_counts_from_the_first_sample_unless_the_cgroup_is_the_jobs)
{
    assert_int_equal(cpu_time_after(false, (int64_t[]){9000, 9500, UNKNOWN}), 500);
    assert_int_equal(cpu_time_after(true, (int64_t[]){9000, 9500, UNKNOWN}), 9500);
}

TEST(a_reset_counter_goes_on_but_a_glitch_adds_nothing)
{
    assert_int_equal(cpu_time_after(false, (int64_t[]){0, 9000, 500, 700, UNKNOWN}), 9200);
    assert_int_equal(cpu_time_after(false, (int64_t[]){0, 9000, 0, 9100, UNKNOWN}), 9100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(io_is_summed_over_devices),
        cmocka_unit_test(pressure_is_the_some_line),
        cmocka_unit_test(times_become_microseconds),
        cmocka_unit_test(cache_leaves_shared_memory_out),
        cmocka_unit_test(cpu_time_counts_from_the_first_sample_unless_the_cgroup_is_the_jobs),
        cmocka_unit_test(a_reset_counter_goes_on_but_a_glitch_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
