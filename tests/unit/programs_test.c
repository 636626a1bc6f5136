/* Programs: their names, their history, and whom an OOM kill is put down to. */
#include "monitor/program_history.h"
#include "monitor/program_victim.h"
#include "unit.h"

static void a_name_is_the_executables_or_the_scripts_and_never_an_argument(void **state)
{
    /* The executable is "exe", and the kernel's short name "a-long-tool-nam". | parts words. */
    static const char *const names[][2] = {
        {"/opt/bin/other|SECRET", "exe"},
        {"/opt/bin/a-long-tool-name-2|SECRET", "a-long-tool-name-2"},
        {"a-long-tool-name --key=SECRET", "exe"},
        {"worker: /a-long-tool-name-SECRET", "exe"},
        {"python3.11|/home/me/train.py|SECRET", "train.py"},
        {"python|-u|-W|SECRET|-XSECRET|train.py", "train.py"},
        {"python3|-m|pytest|SECRET", "pytest"},
        {"python3|-mpip|SECRET", "pip"},
        {"python3|-umpip|SECRET", "python3"},
        {"python3|-c|SECRET", "python3"},
        {"python3|-uc|SECRET", "python3"},
        {"python3|-|SECRET", "python3"},
        {"python3|--unheard-of|SECRET", "python3"},
        {"python3", "python3"},
        {"/bin/bash|--noprofile|--norc|-eo|pipefail|./step.sh", "step.sh"},
        {"bash|-ec|SECRET|SECRET", "bash"},
        {"sh|-s|SECRET", "sh"},
        {"bash|--|my job.sh", "my job.sh"},
        {"bash|/dev/fd/63|SECRET", "bash"},
        {"perl|-I|lib|-Mstrict|-w|count.pl", "count.pl"},
        {"perl|-pi|-e|SECRET", "perl"},
        {"/usr/lib/R/bin/exec/R|--no-echo|--no-restore|--file=fit.R|--args|SECRET", "fit.R"},
        {"R|--no-echo|--args|SECRET", "R"},
        {"R|--vanilla|--slave|SECRET", "R"},
        {"R|--vanilla|-f|fit.R|SECRET", "fit.R"},
        {"node|--eval=SECRET|SECRET", "node"},
        {"julia|--eval=SECRET|SECRET", "julia"},
        {"tclsh|-x|SECRET", "tclsh"},
        {"tclsh8.6|-encoding|SECRET|run.tcl|SECRET", "run.tcl"},
        {"php|--|SECRET", "php"},
        {"php|-S|SECRET", "php"},
        {"java|--module=app/org.Main|SECRET", "java"},
        {"java|-Xmx4g|-Dkey=SECRET|-jar|/opt/gatk.jar|SECRET", "gatk.jar"},
        {"java|-cp|SECRET|org.Main|SECRET", "org.Main"},
        {"node|--max-old-space-size=8|build.js", "build.js"},
        {"julia|--project|-t|4|model.jl", "model.jl"},
    };
    (void)state;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        struct program_name name = {"exe"};
        struct command_reader reader = {&name, "a-long-tool-nam"};
        struct span rest = span_of(names[i][0]);
        for (struct span word;
             span_split(&rest, '|', &word) && !command_reader_take(&reader, word);)
            continue;
        assert_string_equal(name.text, names[i][1]);
    }
}

static struct programs programs;
static struct program_history history;

static int forget(void **state)
{
    (void)state;
    memset(&programs, 0, sizeof programs);
    memset(&history, 0, sizeof history);
    return 0;
}

static void set_use(size_t index, int64_t mib, int64_t more_cpu_ms)
{
    struct program *program = &programs.items[index];
    programs.count = MAX(programs.count, index + 1);
    program->processes = mib > 0;
    program->rss_bytes = mib * MIB;
    program->max_rss_bytes = MAX(program->max_rss_bytes, program->rss_bytes);
    program->cpu_us += more_cpu_ms * 1000;
}

static void poll_at(int64_t seconds)
{
    history_choose_lanes(&history, &programs);
    history_add(&history, &programs, seconds * SECOND_MS);
}

/* Through the text form, as a reader gets it. */
static struct part_list history_of(size_t index)
{
    static char buffer[16384];
    struct parts_text text;
    struct part part;
    struct part_list parts = {0};
    part_clear(&part);
    part.kind = PART_PROGRAM;
    parts_text_begin(&text, buffer, sizeof buffer - parts_text_buffer_bytes(0));
    assert_true(parts_text_put(&text, &part));
    history_put(&history, &programs.items[index], &text);
    struct span written = {buffer, parts_text_end(&text)};
    assert_false(parts_text_is_torn(written));
    assert_int_equal(parts_decode(&parts, written, &(struct read_notes){0}, NULL), 0);
    buffer[written.length / 2] ^= 1;
    assert_true(parts_text_is_torn(written));
    return parts;
}

static void a_steady_day_is_one_point_and_a_slow_leak_is_not(void **state)
{
    (void)state;
    for (int64_t second = 1; second <= 86400; second++) {
        set_use(0, 1000, 1000);
        poll_at(second);
    }
    assert_int_equal(history.count, 2);
    for (int64_t second = 1; second <= 86400; second++) {
        set_use(0, 1000 + second / 20, 1000);
        poll_at(86400 + second);
    }
    struct part_list parts = history_of(0);
    const struct series *series = &parts.items[0].series;
    assert_in_range(series->count, HISTORY_POINTS / 2, HISTORY_POINTS);
    for (size_t i = 1; i < series->count; i++)
        assert_int_equal(sample_get(&series->points[i].sample, METRIC_RSS) / MIB,
                         1000 + MAX(series->points[i].offset_ms / 1000 - 86400, 0) / 20);
    parts_free(&parts);
}

static void merging_points_keeps_the_peak_the_total_and_a_true_stack(void **state)
{
    (void)state;
    for (int64_t second = 1; second <= 10000; second++) {
        set_use(0, second % 2 ? 100 : 0, second % 2 * 1000);
        set_use(1, second == 5000 ? 900 : (second % 2 ? 0 : 80), 0);
        poll_at(second);
    }
    struct part_list first = history_of(0);
    struct part_list second = history_of(1);
    const struct series *a = &first.items[0].series, *b = &second.items[0].series;
    int64_t most_bytes = 0;
    for (size_t i = 0; i < a->count; i++) {
        int64_t bytes = sample_get(&b->points[i].sample, METRIC_RSS);
        assert_int_equal(a->points[i].offset_ms, b->points[i].offset_ms);
        assert_true(bytes == 0 || sample_get(&a->points[i].sample, METRIC_RSS) == 0);
        most_bytes = MAX(most_bytes, bytes);
    }
    assert_int_equal(most_bytes, 900 * MIB);
    assert_int_equal(sample_get(&a->points[a->count - 1].sample, METRIC_CPU), 5000 * 1000000LL);
    parts_free(&first);
    parts_free(&second);
}

static void a_large_latecomer_takes_the_lane_of_the_smallest(void **state)
{
    (void)state;
    for (size_t i = 0; i < HISTORY_LANES; i++)
        set_use(i, 100 + (int64_t)i, 0);
    poll_at(1);
    set_use(HISTORY_LANES, 120, 0);
    poll_at(2);
    assert_int_equal(programs.items[HISTORY_LANES].lane, 0);
    set_use(HISTORY_LANES, 500, 0);
    poll_at(3);
    assert_int_equal(programs.items[0].lane, 0);
    struct part_list parts = history_of(HISTORY_LANES);
    assert_int_equal(sample_get(&parts.items[0].series.points[1].sample, METRIC_RSS), 0);
    assert_int_equal(sample_get(&parts.items[0].series.points[2].sample, METRIC_RSS), 500 * MIB);
    parts_free(&parts);
}

static void a_kill_is_put_down_only_to_a_likely_victim(void **state)
{
    /* The kill is counted at 10 s. */
    static const struct {
        int64_t mib, died_by_ms, survivor_mib;
        bool was_killed, was_seen_late;
        int kills, probable_kills;
    } deaths[] = {
        {200, 10000, 10, true, true, 1, 0},  {0, 10100, 10, true, false, 1, 0},
        {200, 10000, 10, false, true, 0, 1}, {200, 9800, 10, false, true, 0, 1},
        {200, 11000, 10, false, true, 0, 1}, {200, 5000, 10, false, true, 0, 0},
        {200, 20000, 10, true, true, 0, 0},  {200, 10000, 10, false, false, 0, 0},
        {20, 10000, 100, false, true, 0, 0}, {1, 10000, 1, false, true, 0, 0},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(deaths); i++) {
        struct victim_search search = {0};
        struct member survivor = {.footprint.bytes = deaths[i].survivor_mib * MIB};
        const struct process_table table = {.members = &survivor, .count = 1};
        forget(state);
        set_use(0, 0, 0);
        for (int64_t now_ms = 100; now_ms <= 30000; now_ms += 100) {
            if (now_ms == deaths[i].died_by_ms)
                victim_note_death(&search,
                                  (struct suspect){programs.items, deaths[i].mib * MIB, now_ms,
                                                   deaths[i].was_killed, deaths[i].was_seen_late});
            victim_search_on(&search, &programs, &table, now_ms == 10000, now_ms);
        }
        assert_int_equal(programs.items[0].oom_kills, deaths[i].kills);
        assert_int_equal(programs.items[0].probable_oom_kills, deaths[i].probable_kills);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_the_executables_or_the_scripts_and_never_an_argument),
        cmocka_unit_test_setup(a_steady_day_is_one_point_and_a_slow_leak_is_not, forget),
        cmocka_unit_test_setup(merging_points_keeps_the_peak_the_total_and_a_true_stack, forget),
        cmocka_unit_test_setup(a_large_latecomer_takes_the_lane_of_the_smallest, forget),
        cmocka_unit_test(a_kill_is_put_down_only_to_a_likely_victim),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
