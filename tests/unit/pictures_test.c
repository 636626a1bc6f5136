/* Charts, box plots, gauges and wrapped text. */
#include <string.h>

#include "merge/series.h"
#include "render/chart.h"
#include "render/plot.h"
#include "unit.h"

static const struct terminal ascii = {.width = 30};

static void add_point(struct series *series, int64_t offset_ms, int64_t rss_bytes, int64_t cpu_ms)
{
    struct series_point point = {offset_ms};
    sample_set(&point.sample, METRIC_RSS, rss_bytes);
    sample_set(&point.sample, METRIC_CPU, is_known(cpu_ms) ? cpu_ms * 1000 : UNKNOWN);
    assert_int_equal(series_append(series, &point), 0);
}

static char *draw(const struct chart *chart, const struct series *series)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    chart_print(&ascii, chart, series, out);
    fclose(out);
    return text;
}

TEST(resampling_keeps_the_peak_and_the_cpu_time)
{
    uint64_t seed = 5;
    for (int trial = 0; trial < 200; trial++) {
        struct series series = {0};
        int64_t offset_ms = 0;
        int64_t cpu_ms = 0;
        int64_t peak = 0;
        for (uint64_t left = 1 + next_random(&seed) % 300; left > 0; left--) {
            int64_t rss_bytes = (int64_t)(next_random(&seed) % 1000000);
            offset_ms += 1 + (int64_t)(next_random(&seed) % 5000);
            cpu_ms += (int64_t)(next_random(&seed) % 9000);
            peak = MAX(peak, rss_bytes);
            add_point(&series, offset_ms, rss_bytes, cpu_ms);
        }
        double memory[CHART_MAX_WIDTH];
        double rates[CHART_MAX_WIDTH];
        size_t count = 1 + next_random(&seed) % CHART_MAX_WIDTH;
        chart_resample(&series, METRIC_RSS, memory, count);
        chart_resample(&series, METRIC_CPU, rates, count);
        double highest = 0;
        double total_ms = 0;
        for (size_t i = 0; i < count; i++) {
            highest = fmax(highest, memory[i]);
            total_ms += rates[i] * (double)offset_ms / (double)count;
        }
        assert_int_equal((int64_t)highest, peak);
        assert_int_equal(llround(total_ms), cpu_ms);
        series_free(&series);
    }
}

/* A poll each second for 3,000 s, but for those after the 1,000th and before the 2,000th. */
static void add_stopped_monitor(struct series *series)
{
    for (int64_t second = 0; second <= 3000; second += second == 1000 ? 1000 : 1) {
        add_point(series, second * SECOND_MS, second == 2000 ? 90 : 50, second * SECOND_MS);
        sample_set(&series->points[series->count - 1].sample, METRIC_UNSAMPLED,
                   second < 2000 ? 0 : 999 * SECOND_MS * 1000);
    }
}

static void assert_has_gap(const struct series *series)
{
    double memory[20], rates[20];
    chart_resample(series, METRIC_RSS, memory, 20);
    chart_resample(series, METRIC_CPU, rates, 20);
    for (size_t slot = 0; slot < 20; slot++) {
        assert_int_equal(!!isnan(memory[slot]), slot > 6 && slot < 13);
        assert_int_equal(!!isnan(rates[slot]), slot > 6 && slot < 13);
    }
    assert_true(memory[13] == 90);
}

TEST(time_without_samples_is_a_gap_also_after_thinning_and_merging)
{
    struct series series = {0}, other_node = {0};
    add_stopped_monitor(&series);
    assert_has_gap(&series);
    AUTO_FREE char *text = draw(&(struct chart){"CPU", METRIC_CPU, NAN, "", 1}, &series);
    assert_non_null(strstr(text, "CPU (?: no samples)\n"));
    assert_non_null(strstr(text, "#######??????#######\n"));
    series_thin(&series, 200);
    assert_has_gap(&series);

    for (int64_t second = 0; second <= 3000; second++)
        add_point(&other_node, second * SECOND_MS, 10, 0);
    assert_int_equal(combine_series(&series, &other_node, OTHER_NODE), 0);
    assert_has_gap(&series);
    series_free(&series);
}

TEST(memory_before_the_first_poll_is_unknown)
{
    struct series series = {0};
    double values[4];
    add_point(&series, 2500, 10, UNKNOWN);
    add_point(&series, 4000, 20, UNKNOWN);
    chart_resample(&series, METRIC_RSS, values, 4);
    assert_true(isnan(values[0]) && isnan(values[1]));
    assert_true(values[2] == 20 && values[3] == 20);
    AUTO_FREE char *cpu = draw(&(struct chart){"CPU", METRIC_CPU, 1, "granted", 2}, &series);
    assert_string_equal(cpu, "");
    series_free(&series);
}

TEST(a_chart_is_scaled_to_a_near_limit_and_names_any_other)
{
    struct series series = {0};
    add_point(&series, 0, 0, 0);
    add_point(&series, 10000, GIB, 20000);
    add_point(&series, 20000, 2 * GIB, 20000);
    struct chart memory = {"Memory", METRIC_RSS, (double)(2 * GIB), "limit", 2};
    AUTO_FREE char *near = draw(&memory, &series);
    assert_string_equal(near, "\nMemory\n"
                              " 2.0 GiB +-------------- limit\n"
                              "         |          ##########\n"
                              " 1.0 GiB +####################\n"
                              "       0 +----------+--------+\n"
                              "         0                 20s\n");
    memory.limit = (double)(64 * GIB);
    AUTO_FREE char *far = draw(&memory, &series);
    assert_non_null(strstr(far, "(limit: 64 GiB, above the chart)\n 2.0 GiB +          ####"));
    AUTO_FREE char *cpu = draw(&(struct chart){"CPU", METRIC_CPU, 1, "granted", 2}, &series);
    assert_non_null(strstr(cpu, "(granted: 1, exceeded)\n       2 +##########\n"));
    series_free(&series);
}

TEST(a_box_lies_where_its_axis_says)
{
    struct plot_axis axis = plot_axis_for(CELL_BYTES, 2 * GIB, 15 * GIB, 17);
    struct box box = {2 * GIB, 4 * GIB, 6 * GIB, 9 * GIB, 15 * GIB};
    assert_string_equal(plot_box(&ascii, &axis, &box).text, "  |-==#===-----|");
    assert_string_equal(plot_axis_labels(&axis).text, "0 B        16 GiB");

    axis = plot_axis_for(CELL_BYTES, MIB, GIB, 31);
    box = (struct box){MIB, 2 * MIB, 32 * MIB, 64 * MIB, GIB};
    assert_string_equal(plot_box(&ascii, &axis, &box).text, "|--============#===-----------|");
    assert_string_equal(plot_axis_labels(&axis).text, "1.0 MiB     32 MiB      1.0 GiB");
}

TEST(extreme_values_stay_on_the_axis)
{
    static const int64_t values[] = {0, 1, 999, DAY_MS, DAY_MS + 1, INT64_MAX};
    for (size_t low = 0; low < ARRAY_LENGTH(values); low++) {
        for (size_t high = low; high < ARRAY_LENGTH(values); high++) {
            struct plot_axis axis = plot_axis_for(CELL_DURATION_MS, values[low], values[high], 30);
            struct box box = {values[low], values[low], values[high], values[high], values[high]};
            struct plot plot = plot_box(&ascii, &axis, &box);
            assert_in_range(strlen(plot.text), 1, 30);
            assert_non_null(strchr(plot.text, '#'));
        }
    }
}

TEST(a_gauge_is_empty_only_at_zero)
{
    assert_string_equal(plot_gauge(&ascii, 0, 4).text, "....");
    assert_string_equal(plot_gauge(&ascii, 0.001, 4).text, "#...");
    assert_string_equal(plot_gauge(&ascii, 3, 4).text, "####");
    assert_string_equal(plot_gauge(&ascii, NAN, 4).text, "");
}

TEST(text_wraps_at_spaces_and_breaks_long_words)
{
    AUTO_FREE char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    terminal_print_wrapped(&(struct terminal){.width = 20}, "> ",
                           "one two three four five\n abcdefghijklmnopqrstuvwxyz", out);
    fclose(out);
    assert_string_equal(text,
                        "> one two three four\n  five\\x0a\n  abcdefghijklmnopqr\n  stuvwxyz\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resampling_keeps_the_peak_and_the_cpu_time),
        cmocka_unit_test(time_without_samples_is_a_gap_also_after_thinning_and_merging),
        cmocka_unit_test(memory_before_the_first_poll_is_unknown),
        cmocka_unit_test(a_chart_is_scaled_to_a_near_limit_and_names_any_other),
        cmocka_unit_test(a_box_lies_where_its_axis_says),
        cmocka_unit_test(extreme_values_stay_on_the_axis),
        cmocka_unit_test(a_gauge_is_empty_only_at_zero),
        cmocka_unit_test(text_wraps_at_spaces_and_breaks_long_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
