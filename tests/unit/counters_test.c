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
    const struct metric_reading *row = &metric_readings[METRIC_IO_WRITE];
    assert_int_equal(parsed(&row->v2, "8:0 rbytes=1 wbytes=20 wios=3\n7:0 \n8:16 wbytes=5\n"), 25);
    assert_int_equal(parsed(&row->v1, "8:0 Read 1\n8:0 Write 20\n8:16 Write 5\nTotal 26\n"), 25);
    assert_int_equal(parsed(&row->v2, ""), 0);
    assert_int_equal(parsed(&row->v2, "8:0 wbytes=x\n"), UNKNOWN);
}

TEST(io_is_unknown_with_more_devices_than_can_be_told_apart)
{
    char text[4096] = "";
    for (int minor = 0; minor < STACK_MAX_DEVICES; minor++)
        text_append(text, sizeof text, "8:%d wbytes=1\n", minor);
    assert_int_equal(parsed(&metric_readings[METRIC_IO_WRITE].v2, text), STACK_MAX_DEVICES);
    text_append(text, sizeof text, "65:0 wbytes=1\n");
    assert_int_equal(parsed(&metric_readings[METRIC_IO_WRITE].v2, text), UNKNOWN);
}

TEST(pressure_is_the_some_line)
{
    const struct metric_source *source = &metric_readings[METRIC_IO_PRESSURE].v2;
    assert_int_equal(parsed(source, "some avg10=0.50 total=900\nfull avg10=0.00 total=70\n"), 900);
    assert_int_equal(parsed(source, ""), UNKNOWN);
}

TEST(times_become_microseconds)
{
    assert_int_equal(parsed(&metric_readings[METRIC_CPU].v1, "200000000000000\n"), 200000000000);
    assert_int_equal(parsed(&metric_readings[METRIC_CPU_SYSTEM].v1, "user 300\nsystem 100\n"),
                     1000000);
    assert_int_equal(parsed(&metric_readings[METRIC_CPU_USER].v1, "user 9223372036854775807\n"),
                     UNKNOWN);
}

TEST(cache_leaves_shared_memory_out)
{
    assert_int_equal(
        parsed(&metric_readings[METRIC_CACHE].v2, "file_mapped 1\nfile 900\nshmem 200\n"), 700);
    assert_int_equal(parsed(&metric_readings[METRIC_RSS].v2, "anon 9223372036854775807\nshmem 1\n"),
                     UNKNOWN);
}

/* One poll of a memory.stat whose figures are MiB, as are those of the result. */
static struct sample polled(int version, const char *stat_mib)
{
    struct sample sample = {0};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_source *source =
            version == 1 ? &metric_readings[metric].v1 : &metric_readings[metric].v2;
        int64_t mib = source->layout == LAYOUT_KEYED ? parsed(source, stat_mib) : UNKNOWN;
        sample_set(&sample, metric, is_known(mib) ? mib * MIB : UNKNOWN);
    }
    memory_parts_settle(&(struct memory_parts){0}, 0, &sample);
    FOR_EACH_METRIC (metric, sample.present)
        sample.values[metric] /= MIB;
    return sample;
}

/* The compiler accepts a text that fills its array and leaves no room for the NUL. */
TEST(each_text_of_a_source_is_terminated)
{
    for (size_t i = 0; i < 2 * (size_t)METRIC_COUNT; i++) {
        const struct metric_reading *row = &metric_readings[i / 2];
        const struct metric_source *source = i % 2 ? &row->v1 : &row->v2;
#define LAST_OF(text) source->text[sizeof source->text - 1]
        assert_false(LAST_OF(file) || LAST_OF(key) || LAST_OF(plus) || LAST_OF(minus) ||
                     LAST_OF(subject) || LAST_OF(plus_file));
    }
}

TEST(an_old_v1_kernel_has_its_shared_memory_in_the_cache)
{
    struct sample sample = polled(1, "total_rss 1024\ntotal_cache 31220\n"
                                     "total_inactive_file 400\ntotal_active_file 100\n");
    assert_int_equal(sample_get(&sample, METRIC_RSS), 31 * 1024);
    assert_int_equal(sample_get(&sample, METRIC_CACHE), 500);
    sample = polled(1, "total_rss 1024\ntotal_cache 500\ntotal_inactive_file 501\n");
    assert_int_equal(sample_get(&sample, METRIC_RSS), 1024);
}

TEST(only_pages_on_the_file_lists_are_taken_for_lazily_freed)
{
    static const struct {
        const char *stat;
        int64_t rss, lazy_free;
    } cases[] = {
        {"anon 500\nfile 70\nshmem 20\ninactive_file 430\nactive_file 20\n", 120, 400},
        /* Locked pages, and new ones that are on no list yet. */
        {"anon 500\nfile 0\nshmem 0\ninactive_file 0\nactive_anon 9\nunevictable 400\n", 500, 0},
        /* A locked file, which is on no file list. */
        {"anon 500\nfile 300\nshmem 0\ninactive_file 0\nunevictable 300\n", 500, 0},
        /* Counters that lag behind each other. */
        {"anon 500\nfile 300\nshmem 0\ninactive_file 306\n", 500, 0},
        {"anon 10\nfile 90\nshmem 90\ninactive_file 64\n", 90, 10},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct sample sample = polled(2, cases[i].stat);
        assert_int_equal(sample_get(&sample, METRIC_RSS), cases[i].rss);
        assert_int_equal(sample_get(&sample, METRIC_LAZY_FREE), cases[i].lazy_free);
    }
}

/* Polls in MiB: pairs of the memory and what lies freed, up to UNKNOWN. */
static struct job after_polls(const int64_t *mib)
{
    struct accumulator accumulator;
    struct job job;
    job_clear(&job);
    accumulator_init(&accumulator, (struct metric_set){0});
    for (; is_known(*mib); mib += 2) {
        struct sample raw = {0};
        struct sample point;
        sample_set(&raw, METRIC_RSS, mib[0] * MIB);
        sample_set(&raw, METRIC_LAZY_FREE, mib[1] * MIB);
        accumulator_add(&accumulator, &raw, UNKNOWN, &point);
    }
    accumulator_apply(&accumulator, &job);
    return job;
}

#define AFTER_POLLS(...) after_polls((int64_t[]){__VA_ARGS__, UNKNOWN})

TEST(pages_freed_between_two_polls_count_only_as_the_top_of_a_ramp)
{
    assert_int_equal(AFTER_POLLS(10, 0, 10, 500).max_rss_bytes, 10 * MIB);
    assert_int_equal(AFTER_POLLS(10, 0, 10, 500).possible_rss_bytes, 510 * MIB);
    assert_int_equal(AFTER_POLLS(1, 0, 60, 0, 1, 100).max_rss_bytes, 100 * MIB);
    assert_int_equal(AFTER_POLLS(1, 0, 60, 0, 1, 500).max_rss_bytes, 60 * MIB);
    assert_int_equal(AFTER_POLLS(1, 0, 100, 200, 1, 500).max_rss_bytes, 100 * MIB);
    /* Either 100 MiB were swapped for another 100, or 100 came and went on top of them. */
    struct job job = AFTER_POLLS(100, 0, 100, 100);
    assert_int_equal(job.max_rss_bytes, 100 * MIB);
    assert_int_equal(job.possible_rss_bytes, 200 * MIB);
    assert_int_equal(AFTER_POLLS(100, 0, 100, 0).possible_rss_bytes, UNKNOWN);
}

TEST(no_io_on_v1_may_mean_that_the_kernel_counts_none)
{
    for (int version = 1; version <= 2; version++) {
        struct accumulator accumulator;
        struct sample raw = {0};
        struct sample point;
        struct job job;
        job_clear(&job);
        job.memory_source = version == 1 ? SOURCE_CGROUP_V1 : SOURCE_CGROUP_V2;
        accumulator_init(&accumulator, (struct metric_set){0});
        for (int64_t poll = 0; poll < 2; poll++) {
            sample_set(&raw, METRIC_IO_READ, 0);
            sample_set(&raw, METRIC_IO_WRITE, poll * MIB);
            accumulator_add(&accumulator, &raw, UNKNOWN, &point);
            accumulator_apply(&accumulator, &job);
        }
        assert_int_equal(job.totals[METRIC_IO_READ], version == 1 ? UNKNOWN : 0);
        assert_int_equal(job.totals[METRIC_IO_WRITE], MIB);
    }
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
        cmocka_unit_test(io_is_unknown_with_more_devices_than_can_be_told_apart),
        cmocka_unit_test(pressure_is_the_some_line),
        cmocka_unit_test(times_become_microseconds),
        cmocka_unit_test(cache_leaves_shared_memory_out),
        cmocka_unit_test(each_text_of_a_source_is_terminated),
        cmocka_unit_test(an_old_v1_kernel_has_its_shared_memory_in_the_cache),
        cmocka_unit_test(only_pages_on_the_file_lists_are_taken_for_lazily_freed),
        cmocka_unit_test(pages_freed_between_two_polls_count_only_as_the_top_of_a_ramp),
        cmocka_unit_test(no_io_on_v1_may_mean_that_the_kernel_counts_none),
        cmocka_unit_test(cpu_time_counts_from_the_first_sample_unless_the_cgroup_is_the_jobs),
        cmocka_unit_test(a_reset_counter_goes_on_but_a_glitch_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
