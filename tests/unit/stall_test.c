/* The stall rule, over simulated polls a second apart. */
#include "unit.h"

#include <string.h>

#include "analysis/findings/findings.h"
#include "monitor/stall.h"

static struct stall_tracker tracker;
static struct progress_signs now;
static struct job job;
static int recognised;

/* What the job does in each second. */
struct behaviour {
    int64_t cpu_us, device_bytes, process_bytes;
    bool touches_file, is_suspended, hook_runs;
};

static const struct behaviour quiet;
static const struct behaviour busy = {.cpu_us = 1000000};

static void begin(int64_t after_ms, bool has_progress_file)
{
    job_clear(&job);
    job.state = STATE_RUNNING;
    job.stalls = job.stalled_ms = recognised = 0;
    now = (struct progress_signs){.progress_stamp = has_progress_file ? 0 : UNKNOWN};
    struct progress_signs first = now;
    first.process_io_bytes = UNKNOWN;
    stall_init(&tracker, after_ms, &first);
}

static void pass(int64_t minutes, struct behaviour behaviour)
{
    for (int64_t second = 0; second < minutes * 60; second++) {
        job.wall_ms = now.at_ms += SECOND_MS;
        now.cpu_us += behaviour.cpu_us;
        now.device_io_bytes += behaviour.device_bytes;
        now.process_io_bytes += behaviour.process_bytes;
        now.progress_stamp += behaviour.touches_file;
        now.was_suspended |= behaviour.is_suspended;
        now.reporter_has_run |= behaviour.hook_runs;
        if (!stall_check_is_due(&tracker, now.at_ms))
            continue;
        struct progress_signs signs = now;
        if (!stall_needs_process_io(&tracker, &signs))
            signs.process_io_bytes = UNKNOWN;
        recognised += stall_check(&tracker, &signs, &job);
        now.was_suspended = now.reporter_has_run = false;
    }
}

TEST(whole_quiet_spans_are_summed_and_each_is_recognised_once)
{
    begin(10 * MINUTE_MS, false);
    pass(5, busy);
    pass(9, quiet);
    pass(5, busy);
    assert_int_equal(job.stalls, 0);
    pass(30, quiet);
    pass(5, busy);
    pass(12, quiet);
    assert_int_equal(recognised, 2);
    assert_int_equal(job.stalls, 2);
    assert_int_equal(job.stalled_ms, 42 * MINUTE_MS);
    assert_int_equal(job.last_stall_offset_ms, 54 * MINUTE_MS);
    assert_int_equal(job.last_stall_ms, 12 * MINUTE_MS);
    assert_int_equal(job.stall_cause, STALL_QUIET);
}

static int64_t stalls_in_an_hour_of(struct behaviour behaviour, bool has_progress_file)
{
    begin(10 * MINUTE_MS, has_progress_file);
    pass(60, behaviour);
    return job.stalls;
}

TEST(progress_is_io_or_over_a_hundredth_of_a_cpu)
{
    assert_int_equal(stalls_in_an_hour_of((struct behaviour){.cpu_us = 10000}, false), 1);
    assert_int_equal(stalls_in_an_hour_of((struct behaviour){.cpu_us = 10001}, false), 0);
    assert_int_equal(stalls_in_an_hour_of((struct behaviour){.device_bytes = 1}, false), 0);
    assert_int_equal(stalls_in_an_hour_of((struct behaviour){.process_bytes = 1}, false), 0);
}

TEST(a_progress_file_catches_spinning_and_excuses_quiet)
{
    assert_int_equal(stalls_in_an_hour_of((struct behaviour){.touches_file = true}, true), 0);
    assert_int_equal(stalls_in_an_hour_of(busy, true), 1);
    assert_int_equal(job.stall_cause, STALL_PROGRESS_FILE);
    assert_int_equal(stalls_in_an_hour_of(quiet, true), 1);
    assert_int_equal(job.stall_cause, STALL_QUIET);
}

TEST(suspension_is_no_stall_and_does_not_count_toward_one)
{
    assert_int_equal(stalls_in_an_hour_of((struct behaviour){.is_suspended = true}, true), 0);
    pass(9, quiet);
    assert_int_equal(job.stalls, 0);
    pass(2, quiet);
    assert_int_equal(job.last_stall_offset_ms, HOUR_MS);
}

TEST(the_hooks_work_is_not_progress)
{
    begin(10 * MINUTE_MS, false);
    pass(11, quiet);
    pass(2, (struct behaviour){.cpu_us = 1000000, .device_bytes = MIB, .hook_runs = true});
    pass(20, quiet);
    assert_int_equal(recognised, 1);
    assert_int_equal(job.stalled_ms, 33 * MINUTE_MS);
}

TEST(nothing_stalls_when_it_is_off_or_cpu_time_is_unknown)
{
    begin(0, true);
    pass(60, quiet);
    assert_int_equal(job.stalls, 0);
    begin(MINUTE_MS, false);
    now.cpu_us = UNKNOWN;
    pass(60, quiet);
    assert_int_equal(job.stalls, 0);
}

TEST(a_stall_reads_as_current_between_looks_and_no_longer)
{
    struct findings findings;
    begin(5 * HOUR_MS, false);
    pass(301, quiet);
    for (int minute = 0; minute < 40; minute++) {
        pass(1, quiet);
        findings_of_job(&job, NULL, NULL, &(struct finding_settings){0}, &findings);
        assert_int_equal(findings.count, 1);
        assert_non_null(strstr(findings.items[0].evidence, "until now"));
    }
    pass(3, busy);
    findings_of_job(&job, NULL, NULL, &(struct finding_settings){0}, &findings);
    assert_non_null(strstr(findings.items[0].evidence, "and then went on"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_quiet_spans_are_summed_and_each_is_recognised_once),
        cmocka_unit_test(progress_is_io_or_over_a_hundredth_of_a_cpu),
        cmocka_unit_test(a_progress_file_catches_spinning_and_excuses_quiet),
        cmocka_unit_test(suspension_is_no_stall_and_does_not_count_toward_one),
        cmocka_unit_test(the_hooks_work_is_not_progress),
        cmocka_unit_test(nothing_stalls_when_it_is_off_or_cpu_time_is_unknown),
        cmocka_unit_test(a_stall_reads_as_current_between_looks_and_no_longer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
