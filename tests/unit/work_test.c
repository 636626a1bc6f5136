/* The evidence on crowded threads and on silence, without a clock. */
#include "unit.h"

#include "monitor/crowding.h"
#include "monitor/silence.h"
#include "proc/runnable.h"

static void add_threads(struct runnable *runnable, int count, int first_cpu, int last_cpu)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (int cpu = first_cpu; cpu <= last_cpu; cpu++)
        CPU_SET(cpu, &mask);
    while (count-- > 0)
        runnable_add_thread(runnable, &mask);
}

TEST(masks_bound_how_many_threads_run_at_once)
{
    struct runnable runnable = {0};
    add_threads(&runnable, 4, 0, 0);
    assert_int_equal(runnable_usable_cpus(&runnable), 1);
    add_threads(&runnable, 1, 0, 7);
    assert_int_equal(runnable_usable_cpus(&runnable), 2);
    add_threads(&runnable, 20, 0, 7);
    assert_int_equal(runnable_usable_cpus(&runnable), 8);

    runnable = (struct runnable){0};
    for (int rank = 0; rank < 128; rank++)
        add_threads(&runnable, 2, rank, rank);
    assert_int_equal(runnable.threads, 256);
    assert_int_equal(runnable_usable_cpus(&runnable), 128);
}

TEST(a_kernel_without_times_gives_no_wait)
{
    assert_true(schedstat_wait_share(span_of("100 300 7\n")) == 0.75);
    assert_true(isnan(schedstat_wait_share(span_of("0 0 0\n"))));
    assert_true(isnan(schedstat_wait_share(span_of("100"))));
}

static struct job job;

/* Eleven looks, a second apart, of which every `period`th is this one. Returns crowded_ms. */
static int64_t crowd(struct crowd_look look, double used_cpus, int period)
{
    struct crowd_tracker tracker = {0};
    job_clear(&job);
    for (int64_t second = 1; second <= 11; second++) {
        struct crowd_look seen = second % period ? (struct crowd_look){0} : look;
        seen.at_ms = second * SECOND_MS;
        seen.cpu_us = (int64_t)(used_cpus * 1e6) * second;
        crowding_note(&tracker, &seen, &job);
    }
    return job.crowded_ms;
}

#define LOOK(count, usable, granted, ...) \
    ((struct crowd_look){0, 0, count, usable, granted, __VA_ARGS__})

TEST(threads_are_pinned_only_if_granted_cpus_stay_out_of_reach)
{
    assert_int_equal(crowd(LOOK(2, 1, 2, 0.5), 1, 1), 10000);
    assert_int_equal(job.pinned_from_cpus, 2);
    assert_int_equal(crowd(LOOK(32, 2, 2, NAN), 2, 1), 10000);
    assert_int_equal(job.pinned_from_cpus, UNKNOWN);
    assert_int_equal(job.crowded_threads, 32);
    assert_int_equal(crowd(LOOK(1, 1, 8, 0.5), 1, 1), UNKNOWN);
    assert_int_equal(crowd(LOOK(65, 64, 128, 0.5), 64, 1), UNKNOWN);
}

TEST(bursts_and_neighbours_are_not_the_jobs_doing)
{
    assert_int_equal(crowd(LOOK(32, 2, 2, 0.9), 2, 2), UNKNOWN);
    assert_int_equal(crowd(LOOK(32, 2, 2, 0.05), 2, 1), UNKNOWN);
    assert_int_equal(crowd(LOOK(32, 2, 2, 0.9), 0.5, 1), UNKNOWN);
    assert_int_equal(crowd(LOOK(32, 2, 2, 0.9, .only_compute = true), 0.5, 1), 10000);
}

/* A look each second, on two busy CPUs: l for lines, d for data, and a dot for nothing. */
static void follow(const char *signs)
{
    struct silence_tracker tracker = {0};
    job_clear(&job);
    for (int64_t second = 1; *signs; second++, signs++) {
        enum output_sign sign = *signs == 'd' ? OUTPUT_DATA : OUTPUT_NONE;
        silence_note(&tracker, *signs == 'l' ? OUTPUT_LINES : sign, second * SECOND_MS,
                     second * 2000000, &job);
    }
}

TEST(a_silence_outlasts_last_words_but_not_a_job_that_goes_on)
{
    follow("ll.lll........l");
    assert_int_equal(job.silent_ms, 8000);
    assert_int_equal(job.output_ms, 5000);
    assert_int_equal(job.output_gap_ms, 2000);
    assert_true(job.silent_cpus == 2);
    follow("ll.lll........ll");
    assert_int_equal(job.silent_ms, 0);
    assert_int_equal(job.output_gap_ms, 9000);
}

TEST(data_ends_a_silence_but_is_no_regular_output)
{
    follow("lllll.....d..");
    assert_int_equal(job.silent_ms, 2000);
    follow("llldddddd........");
    assert_int_equal(job.output_ms, UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_bound_how_many_threads_run_at_once),
        cmocka_unit_test(a_kernel_without_times_gives_no_wait),
        cmocka_unit_test(threads_are_pinned_only_if_granted_cpus_stay_out_of_reach),
        cmocka_unit_test(bursts_and_neighbours_are_not_the_jobs_doing),
        cmocka_unit_test(a_silence_outlasts_last_words_but_not_a_job_that_goes_on),
        cmocka_unit_test(data_ends_a_silence_but_is_no_regular_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
