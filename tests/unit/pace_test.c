/* When the monitor polls and when it gives up, without sleeping. */
#include "monitor/pace.h"
#include "unit.h"

/* Plays g (good) and b (bad) polls as they fall due. Returns how many it took to give up, or 0. */
static int polls_until_giving_up(const char *results)
{
    struct pace pace;
    pace_init(&pace, 1000, 0, 123);
    for (int i = 0; results[i]; i++) {
        if (!pace_polled(&pace, pace_due_ms(&pace), results[i] == 'g'))
            return i + 1;
    }
    return 0;
}

TEST(three_failures_in_a_row_end_it)
{
    assert_int_equal(polls_until_giving_up("gbbgbb"), 0);
    assert_int_equal(polls_until_giving_up("gbbbg"), 4);
    assert_int_equal(polls_until_giving_up("bbb"), 3);
}

TEST(only_polls_a_full_interval_apart_count_as_failures)
{
    struct pace pace;
    pace_init(&pace, 1000, 0, 0);
    for (int64_t now_ms = 0; now_ms < 2000; now_ms += 10)
        assert_true(pace_polled(&pace, now_ms, false));
    assert_false(pace_polled(&pace, 2000, false));
}

TEST(monitors_that_start_together_spread_out_without_shortening_an_interval)
{
    int in_tenth[10] = {0};
    uint64_t seed = 2;
    for (int monitor = 0; monitor < 1000; monitor++) {
        struct pace pace;
        pace_init(&pace, 1000, 0, next_random(&seed));
        for (int poll = 0; poll < 10; poll++) {
            int64_t now_ms = pace_due_ms(&pace);
            pace_polled(&pace, now_ms, true);
            assert_in_range(pace_due_ms(&pace) - now_ms, 1000, 1126);
        }
        in_tenth[pace_due_ms(&pace) % 1000 / 100]++;
    }
    for (int tenth = 0; tenth < 10; tenth++)
        assert_in_range(in_tenth[tenth], 60, 140);
}

TEST(a_job_that_never_rests_gets_few_extra_polls)
{
    struct pace pace;
    int polls = 0;
    int thorough = 0;
    pace_init(&pace, 1000, 0, 0);
    for (int64_t now_ms = 0; now_ms < HOUR_MS; now_ms = pace_due_ms(&pace), polls++) {
        thorough += pace_wants_thorough(&pace, now_ms);
        pace_polled(&pace, now_ms, true);
        pace_request_extra(&pace, now_ms, 10);
    }
    assert_in_range(polls, 3600 + 100, 3600 * 5 / 4);
    assert_in_range(thorough, 360, 380);
}

static void events_are_not_rationed_where_any_may_be_the_last(void **state)
{
    (void)state;
    for (int hears = 0; hears <= 1; hears++) {
        struct pace pace;
        pace_init(&pace, HOUR_MS, 0, 0);
        pace.hears_every_event = hears;
        int64_t now_ms = 0;
        for (; now_ms < MINUTE_MS && now_ms >= pace_allows_event_ms(&pace); now_ms += 50)
            pace_polled(&pace, now_ms, true);
        assert_int_equal(now_ms == MINUTE_MS, hears);
        pace_request_extra(&pace, now_ms, 10);
        assert_int_equal(pace_due_ms(&pace), now_ms + 10);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_are_not_rationed_where_any_may_be_the_last),
        cmocka_unit_test(three_failures_in_a_row_end_it),
        cmocka_unit_test(only_polls_a_full_interval_apart_count_as_failures),
        cmocka_unit_test(monitors_that_start_together_spread_out_without_shortening_an_interval),
        cmocka_unit_test(a_job_that_never_rests_gets_few_extra_polls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
