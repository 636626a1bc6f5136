/* Comparisons on seeded runs: how often they catch a change, and how often they make one up. */
#include "history.h"

#include "analysis/compare/comparison.h"
#include "analysis/compare/student_t.h"

/* These jobs have no GPUs. */
enum {
    ROWS_FOR_A_NAME = RESOURCE_WALL + 1
};

static struct runs_by_name all;
static struct comparison comparison;

static void add(const char *name, enum side side, const struct job *job, int copies)
{
    struct run run = run_of_job(job);
    run.side = (uint8_t)side;
    while (copies--)
        assert_int_equal(runs_by_name_add(&all, name, &run), 0);
}

static const struct difference *compare(void)
{
    runs_by_name_finish(&all);
    assert_int_equal(compare_runs(&all, &comparison), 0);
    return comparison.differences;
}

static void clear(void)
{
    comparison_free(&comparison);
    runs_by_name_free(&all);
}

struct setting {
    int names, runs_a, runs_b;
    double deviation;
    double outlier_share;
    int least_caught; /* of 1000 */
};

/* B's first name takes `factor` times the memory. */
static void compare_seeded(const struct setting *setting, double factor, uint64_t seed)
{
    clear();
    for (int name = 0; name < setting->names; name++) {
        for (int i = 0; i < setting->runs_a + setting->runs_b; i++) {
            enum side side = i < setting->runs_a ? SIDE_A : SIDE_B;
            double size = uniform(&seed) < setting->outlier_share ? 3 : 1;
            double memory = noise(&seed, setting->deviation) * (side && !name ? factor : 1);
            struct job *job =
                finished_job(size * memory * GIB, size * noise(&seed, setting->deviation) * 1e6);
            job->totals[METRIC_CPU] = (int64_t)(size * noise(&seed, setting->deviation) * 1e6);
            add((char[]){(char)('A' + name), '\0'}, side, job, 1);
        }
    }
    compare();
}

TEST(catches_a_fifth_more_and_rarely_cries_wolf)
{
    static const struct setting settings[] = {
        {1, 3, 3, 0.02, 0, 980},      {1, 5, 5, 0.05, 0, 930},    {1, 10, 10, 0.05, 0, 995},
        {1, 10, 10, 0.10, 0, 700},    {1, 20, 20, 0.10, 0, 980},  {1, 20, 1, 0.03, 0, 970},
        {1, 20, 20, 0.05, 0.03, 940}, {20, 10, 10, 0.05, 0, 980},
    };
    bool all_pass = true;
    for (const struct setting *it = settings; it < settings + ARRAY_LENGTH(settings); it++) {
        int caught = 0, false_changes = 0, false_failures = 0;
        for (uint64_t trial = 0; trial < 1000; trial++) {
            compare_seeded(it, 1.2, trial * 7919);
            caught += difference_is_regression(&comparison.differences[0], 0.1);
            compare_seeded(it, 1, trial * 7919 + 1);
            bool changed = false, failed = false;
            for (size_t i = 0; i < comparison.count; i++) {
                changed |= comparison.differences[i].verdict != VERDICT_SAME;
                failed |= difference_is_regression(&comparison.differences[i], 0.1);
            }
            false_changes += changed;
            false_failures += failed;
        }
        print_message("# %d names, %d and %d runs, scatter %g, outliers %g: of 1000, caught %d, "
                      "false verdicts %d, false failures %d\n",
                      it->names, it->runs_a, it->runs_b, it->deviation, it->outlier_share, caught,
                      false_changes, false_failures);
        all_pass &= caught >= it->least_caught && false_changes < 50;
    }
    clear();
    assert_true(all_pass);
}

TEST(the_t_distribution_matches_its_tables)
{
    assert_float_equal(student_t_p_value(12.706, 1), 0.05, 1e-4);
    assert_float_equal(student_t_p_value(-4.303, 2), 0.05, 1e-4);
    assert_float_equal(student_t_p_value(4.032, 5), 0.01, 1e-4);
    assert_float_equal(student_t_p_value(3.646, 30), 0.001, 1e-5);
    assert_float_equal(student_t_p_value(1.960, 1000000), 0.05, 1e-3);
    assert_float_equal(student_t_p_value(0, 7), 1, 1e-9);
}

TEST(gives_typical_values_and_directions)
{
    add("x", SIDE_A, finished_job(GIB, 60000), 9);
    add("x", SIDE_A, finished_job(50 * GIB, 60000), 1);
    add("x", SIDE_B, finished_job(1.5 * GIB, 30000), 10);
    const struct difference *found = compare();
    assert_int_equal(found[RESOURCE_MEMORY].typical[SIDE_A], GIB);
    assert_float_equal(found[RESOURCE_MEMORY].change, 0.5, 1e-6);
    assert_true(difference_is_regression(&found[RESOURCE_MEMORY], 0.4));
    assert_false(difference_is_regression(&found[RESOURCE_MEMORY], 0.6));
    assert_int_equal(found[RESOURCE_WALL].verdict, VERDICT_LOWER);
    clear();
}

TEST(a_change_of_one_tick_is_none)
{
    add("x", SIDE_A, finished_job(MIB, 10), 5);
    add("x", SIDE_B, finished_job(1.5 * MIB, 20), 5);
    compare();
    assert_int_equal(comparison.count, ROWS_FOR_A_NAME);
    for (size_t i = 0; i < comparison.count; i++)
        assert_int_equal(comparison.differences[i].verdict, VERDICT_SAME);
    clear();
}

TEST(says_why_it_cannot_tell)
{
    add("few", SIDE_A, finished_job(GIB, 1e6), 2);
    add("few", SIDE_B, finished_job(2 * GIB, 1e6), 1);
    add("gone", SIDE_A, finished_job(GIB, 1e6), 5);
    add("mixed", SIDE_B, finished_job(GIB, 1e6), 5);
    struct job *job = finished_job(3 * GIB, 1e6);
    job->memory_source = SOURCE_SACCT;
    add("mixed", SIDE_A, job, 5);
    add("new", SIDE_B, job, 5);
    const struct difference *found = compare();
    assert_int_equal(found[0].verdict, VERDICT_TOO_FEW_RUNS);
    assert_int_equal(found[3].verdict, VERDICT_ONLY_A);
    assert_int_equal(found[6].verdict, VERDICT_SOURCES_DIFFER);
    assert_true(isnan(found[6].change));
    assert_int_equal(found[6 + RESOURCE_WALL].verdict, VERDICT_SAME);
    assert_int_equal(found[9].verdict, VERDICT_ONLY_B);
    clear();
}

TEST(new_kills_fail_a_gate_and_old_ones_prove_no_rise)
{
    struct job *job = finished_job(3.7 * GIB, 1e6);
    add("broke", SIDE_A, job, 5);
    job->state = STATE_OOM;
    job->memory_limit_bytes = 4 * GIB;
    add("broke", SIDE_B, job, 5);
    add("mended", SIDE_A, job, 5);
    job->state = STATE_FAILED;
    add("never", SIDE_A, job, 5);
    add("mended", SIDE_B, finished_job(6 * GIB, 1e6), 5);
    const struct difference *found = compare();
    assert_int_equal(found[0].verdict, VERDICT_KILLED);
    assert_true(difference_is_regression(&found[0], 0.1));
    assert_int_equal(found[ROWS_FOR_A_NAME].verdict, VERDICT_TOO_FEW_RUNS);
    assert_false(found[2 * (size_t)ROWS_FOR_A_NAME].has_memory_basis);
    clear();
}

TEST(killed_runs_show_a_rise_and_failed_ones_no_fall)
{
    add("x", SIDE_A, finished_job(GIB, 1e6), 5);
    struct job *job = finished_job(MIB, 1000);
    job->state = STATE_FAILED;
    add("x", SIDE_B, job, 5);
    job->state = STATE_OOM;
    job->memory_limit_bytes = 2 * GIB;
    add("x", SIDE_B, job, 2);
    const struct difference *found = compare();
    assert_true(difference_is_regression(&found[RESOURCE_MEMORY], 0.9));
    assert_int_equal(found[RESOURCE_WALL].verdict, VERDICT_TOO_FEW_RUNS);
    assert_int_equal(found[RESOURCE_WALL].unusable[SIDE_B], 7);
    clear();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(catches_a_fifth_more_and_rarely_cries_wolf),
        cmocka_unit_test(the_t_distribution_matches_its_tables),
        cmocka_unit_test(gives_typical_values_and_directions),
        cmocka_unit_test(a_change_of_one_tick_is_none),
        cmocka_unit_test(says_why_it_cannot_tell),
        cmocka_unit_test(new_kills_fail_a_gate_and_old_ones_prove_no_rise),
        cmocka_unit_test(killed_runs_show_a_rise_and_failed_ones_no_fall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
