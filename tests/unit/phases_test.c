/* Phases, and the tally that they share with steps, driven without a monitor. */
#include <string.h>

#include "monitor/inbox.h"
#include "monitor/part_pace.h"
#include "monitor/phase_watch.h"
#include "unit.h"

static char buffer[64 * 1024];
static struct parts_text text;
static struct part_list parts;

static struct parts_text *new_text(void)
{
    parts_text_begin(&text, buffer, sizeof buffer / 2);
    return &text;
}

static size_t decode(void)
{
    size_t length = parts_text_end(&text);
    parts_free(&parts);
    assert_int_equal(parts_decode(&parts, span_of(buffer), &(struct read_notes){0}, NULL), 0);
    return length;
}

static const struct part *part_named(const char *name)
{
    size_t index = 0;
    while (index < parts.count && strcmp(parts.items[index].name, name) != 0)
        index++;
    assert_in_range(index + 1, 1, parts.count);
    return &parts.items[index];
}

struct moment {
    int64_t offset_ms, cpu_ms, rss_mib, spike_mib, faulted_mib;
    const char *mark;
    bool is_last;
    struct probe *probe;
};

static void play(struct phase_watch *watch, struct sample *before, struct moment moment)
{
    struct sample raw = {0};
    sample_set(&raw, METRIC_RSS, moment.rss_mib * MIB);
    sample_set(&raw, METRIC_CPU, moment.cpu_ms * 1000);
    sample_set(&raw, METRIC_PAGE_FAULTS, moment.faulted_mib * MIB / getpagesize());
    struct series_point point = {moment.offset_ms, raw};
    sample_set(&point.sample, METRIC_RSS, MAX(moment.rss_mib, moment.spike_mib) * MIB);
    phase_watch_poll(watch,
                     &(struct part_poll){.probe = moment.probe ? moment.probe : &(struct probe){0},
                                         .point = &point,
                                         .cpu_us = moment.cpu_ms * 1000,
                                         .raw = &raw,
                                         .before = before,
                                         .is_last = moment.is_last,
                                         .is_boundary = moment.mark != NULL});
    if (moment.mark)
        phase_watch_begin(watch, moment.mark, moment.rss_mib * MIB);
    *before = raw;
}

static void finish(struct phase_watch *watch)
{
    phase_watch_put(watch, SCOPE_JOB, new_text());
    phase_watch_close(watch);
    decode();
}

TEST(a_spike_found_at_a_mark_is_that_of_the_phase_that_ends)
{
    struct phase_watch watch = {0};
    struct sample raw = {0};
    play(&watch, &raw, (struct moment){100, 50, 10, 900, .mark = "a"});
    play(&watch, &raw, (struct moment){300, 250, 20, 500, .mark = "b"});
    play(&watch, &raw, (struct moment){400, 260, 5, .is_last = true});
    finish(&watch);
    assert_int_equal(parts.count, 2);
    assert_int_equal(part_named("a")->max_rss_bytes.integer, 500 * MIB);
    assert_int_equal(part_named("b")->max_rss_bytes.integer, 20 * MIB);
    assert_int_equal(part_named("b")->started_offset_ms.integer, 300);
}

TEST(a_phase_whose_peak_no_poll_can_have_seen_is_partial)
{
    struct phase_watch watch = {0};
    struct sample raw = {0};
    play(&watch, &raw, (struct moment){100, .mark = "unseen"});
    play(&watch, &raw, (struct moment){115, .faulted_mib = 50, .mark = "polled"});
    play(&watch, &raw, (struct moment){900, .faulted_mib = 100});
    play(&watch, &raw, (struct moment){999, .faulted_mib = 150, .mark = "small"});
    play(&watch, &raw, (struct moment){1010, .faulted_mib = 152, .is_last = true});
    finish(&watch);
    assert_int_equal(part_named("unseen")->scope, SCOPE_PARTIAL);
    assert_int_equal(part_named("polled")->scope, SCOPE_JOB);
    assert_int_equal(part_named("small")->scope, SCOPE_JOB);
}

TEST(through_proc_an_unpolled_phase_is_partial_if_it_used_the_cpu)
{
    struct probe proc = {.wanted_from_proc = PROC_WANT_MEMORY};
    struct phase_watch watch = {0};
    struct sample raw = {0};
    play(&watch, &raw, (struct moment){100, .mark = "busy", .probe = &proc});
    play(&watch, &raw, (struct moment){200, 90, .mark = "idle", .probe = &proc});
    play(&watch, &raw, (struct moment){300, 90, .is_last = true, .probe = &proc});
    finish(&watch);
    assert_int_equal(part_named("busy")->scope, SCOPE_PARTIAL);
    assert_int_equal(part_named("idle")->scope, SCOPE_JOB);
}

TEST(what_was_used_around_a_late_mark_is_in_neither_phase)
{
    struct phase_watch watch = {0};
    struct sample raw = {0};
    play(&watch, &raw, (struct moment){0, .mark = "a"});
    play(&watch, &raw, (struct moment){1000, 100, 10});
    phase_watch_begin_late(&watch, "b", 1500);
    play(&watch, &raw, (struct moment){9000, 5000, 20, 900});
    play(&watch, &raw, (struct moment){9500, 5030, 20, .is_last = true});
    finish(&watch);
    const struct part *a = part_named("a"), *b = part_named("b");
    assert_true(a->scope == SCOPE_PARTIAL && b->scope == SCOPE_PARTIAL);
    assert_true(a->wall_ms.integer == 1500 && a->cpu_time_ms.integer == 100);
    assert_true(b->wall_ms.integer == 8000 && b->cpu_time_ms.integer == 30);
    assert_int_equal(b->max_rss_bytes.integer, 20 * MIB);
}

TEST(after_marks_were_turned_away_the_phase_is_not_known)
{
    struct phase_watch watch = {0};
    struct sample raw = {0};
    for (int i = 0; i < INBOX_QUEUE_LENGTH; i++)
        phase_watch_begin_late(&watch, "a", i);
    play(&watch, &raw, (struct moment){1000});
    play(&watch, &raw, (struct moment){2000, 700, .is_last = true});
    finish(&watch);
    assert_int_equal(part_named(PART_OTHER)->cpu_time_ms.integer, 700);
}

static void put(struct part_tally *tally)
{
    part_tally_put(tally, SCOPE_JOB, "", new_text());
    assert_in_range(decode(), 1, tally->text_bytes);
    part_tally_free(tally);
}

TEST(any_number_of_names_fit_their_room_and_lose_no_time)
{
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round;
        struct part_tally tally = {PART_PHASE, 5120};
        int64_t start_ms = 30 * DAY_MS, at_ms = start_ms, cpu_ms = 0;
        for (int i = 0; i < 2000; i++) {
            char whole[200], name[PART_NAME_SIZE];
            int number = (int)(next_random(&seed) % (3 + round * round));
            TEXT_FORMAT(whole, "%%\n%0*d", round % 2 ? 150 : 1, number);
            part_name_shorten(name, i == 7 ? "hungry" : whole);
            int64_t used_ms = (int64_t)(next_random(&seed) % HOUR_MS);
            part_tally_add(&tally, name, NAME_MAY_REPEAT,
                           (struct part_span){at_ms, at_ms + used_ms},
                           (struct part_use){used_ms * 1000, i == 7 ? 900 * GIB : GIB, 0});
            at_ms += used_ms;
            cpu_ms += used_ms;
        }
        put(&tally);
        assert_int_equal(part_named("hungry")->max_rss_bytes.integer, 900 * GIB);
        for (size_t i = 0; i < parts.count; i++) {
            cpu_ms -= parts.items[i].cpu_time_ms.integer;
            at_ms -= parts.items[i].wall_ms.integer;
        }
        assert_int_equal(cpu_ms, 0);
        assert_int_equal(at_ms, start_ms);
    }
}

TEST(a_name_that_comes_back_after_it_was_folded_is_partial)
{
    struct part_tally tally = {PART_PHASE, 5120};
    for (int64_t i = 0; i < 42; i++) {
        char name[8];
        TEXT_FORMAT(name, "%d", (int)(i == 40 ? 0 : i));
        part_tally_add(&tally, name, NAME_MAY_REPEAT, (struct part_span){i * 100, i * 101}, NO_USE);
    }
    put(&tally);
    assert_int_equal(part_named("0")->scope, SCOPE_PARTIAL);
    assert_int_equal(part_named("41")->scope, SCOPE_JOB);
}

TEST(overlapping_runs_count_their_time_once)
{
    struct part_tally tally = {PART_STEP, 4096};
    const struct part_span spans[] = {{10, 20}, {30, 40}, {5, 45}, {100, 110}, {60, 70}};
    for (size_t i = 0; i < ARRAY_LENGTH(spans); i++)
        part_tally_add(&tally, "a", NAME_MAY_REPEAT, spans[i], (struct part_use){1000, MIB, 0});
    put(&tally);
    const struct part *a = part_named("a");
    assert_true(a->started_offset_ms.integer == 5 && a->wall_ms.integer == 60);
    assert_true(a->cpu_time_ms.integer == 5 && part_span_count(a) == 3);
    assert_int_equal(part_span_at(a, 1).from_ms, 60);
}

TEST(the_span_of_an_oom_kill_outlasts_longer_ones)
{
    struct part_tally tally = {PART_PHASE, 5120};
    for (int64_t i = 0; i < 500; i++)
        part_tally_add(&tally, "a", NAME_MAY_REPEAT, (struct part_span){i * 1000, i * 1001},
                       (struct part_use){0, 0, i == 3});
    put(&tally);
    assert_int_equal(part_span_at(part_named("a"), 0).from_ms, 3000);
}

TEST(a_young_part_is_polled_a_few_times_and_a_stream_of_them_ten_times_a_second)
{
    const int64_t start_ms = HOUR_MS;
    struct part_pace pace = {0};
    int polls = 0;
    part_pace_begin(&pace, start_ms);
    for (int64_t now_ms = start_ms; now_ms < INT64_MAX; now_ms = part_pace_due_ms(&pace), polls++)
        part_pace_polled(&pace, now_ms, 1000, UNKNOWN);
    assert_in_range(polls, 8, 16);

    polls = 0;
    for (int64_t now_ms = 2 * start_ms; now_ms < 2 * start_ms + 100000; polls++) {
        part_pace_begin(&pace, now_ms);
        part_pace_polled(&pace, now_ms, 1000, UNKNOWN);
        now_ms = part_pace_due_ms(&pace);
    }
    assert_in_range(polls, 1000, 1200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spike_found_at_a_mark_is_that_of_the_phase_that_ends),
        cmocka_unit_test(a_phase_whose_peak_no_poll_can_have_seen_is_partial),
        cmocka_unit_test(through_proc_an_unpolled_phase_is_partial_if_it_used_the_cpu),
        cmocka_unit_test(what_was_used_around_a_late_mark_is_in_neither_phase),
        cmocka_unit_test(after_marks_were_turned_away_the_phase_is_not_known),
        cmocka_unit_test(any_number_of_names_fit_their_room_and_lose_no_time),
        cmocka_unit_test(a_name_that_comes_back_after_it_was_folded_is_partial),
        cmocka_unit_test(overlapping_runs_count_their_time_once),
        cmocka_unit_test(the_span_of_an_oom_kill_outlasts_longer_ones),
        cmocka_unit_test(
            a_young_part_is_polled_a_few_times_and_a_stream_of_them_ten_times_a_second),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    parts_free(&parts);
    return failures;
}
