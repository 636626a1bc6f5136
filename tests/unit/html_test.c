/* The compact forms in the HTML report, and the choice of series. */
#include "unit.h"

#include <jansson.h>
#include <string.h>

#include "render/html/choice.h"
#include "render/html/column.h"
#include "render/html/detail.h"

static json_t *parse_column(const struct html_column *column, size_t *length)
{
    AUTO_FREE char *text = NULL;
    FILE *out = open_memstream(&text, length);
    assert_non_null(out);
    html_column_write(column, out);
    assert_int_equal(fclose(out), 0);
    json_t *parsed = json_loads(text, 0, NULL);
    assert_non_null(parsed);
    return parsed;
}

static void assert_unpacks_to(const json_t *column, const int64_t cells[], size_t count)
{
    const json_t *codes = json_object_get(column, "codes");
    size_t row = 0;
    size_t seen = 0;
    size_t last = 0;
    for (size_t i = 0; i < json_array_size(codes); i++) {
        json_int_t code = json_integer_value(json_array_get(codes, i));
        last = code >= 0 ? (size_t)code : last;
        for (json_int_t left = MAX(-code, 1); left > 0; left--) {
            const json_t *value =
                json_array_get(json_object_get(column, "values"), last ? last - 1 : seen++);
            assert_true(row < count);
            assert_int_equal(json_is_null(value) ? UNKNOWN : json_integer_value(value),
                             cells[row++]);
        }
    }
    assert_int_equal(row, count);
}

TEST(any_column_unpacks_to_its_cells)
{
    uint64_t seed = 1;
    for (size_t count = 0; count < 500; count += 7) {
        int64_t cells[500] = {0};
        struct html_column column = {0};
        uint64_t kinds = UINT64_C(1) << next_random(&seed) % 12;
        for (size_t i = 0; i < count; i++) {
            int64_t kind = (int64_t)(next_random(&seed) % kinds);
            cells[i] = kind == 1 ? UNKNOWN : kind - 3;
            assert_int_equal(
                html_column_add(&column, CELL_COUNT, (union cell){.integer = cells[i]}), 0);
        }
        size_t length;
        json_t *parsed = parse_column(&column, &length);
        assert_unpacks_to(parsed, cells, count);
        json_decref(parsed);
        html_column_free(&column);
    }
}

TEST(a_column_of_many_numbers_unpacks_to_its_cells)
{
    static int64_t cells[20000];
    uint64_t seed = 3;
    struct html_column column = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(cells); i++) {
        cells[i] = i % 3 ? (int64_t)(next_random(&seed) % 10000) : UNKNOWN;
        assert_int_equal(html_column_add(&column, CELL_COUNT, (union cell){.integer = cells[i]}),
                         0);
    }
    size_t length;
    json_t *parsed = parse_column(&column, &length);
    assert_unpacks_to(parsed, cells, ARRAY_LENGTH(cells));
    json_decref(parsed);
    html_column_free(&column);
}

TEST(a_constant_column_takes_no_room)
{
    struct html_column column = {0};
    for (int i = 0; i < 10000; i++)
        assert_int_equal(html_column_add(&column, CELL_TEXT, (union cell){.text = "slurm"}), 0);
    size_t length;
    json_decref(parse_column(&column, &length));
    assert_in_range(length, 1, 50);
    html_column_free(&column);
}

TEST(any_bytes_become_what_a_terminal_shows_and_hold_no_markup)
{
    static const char *const pieces[] = {"<",    "\"",   "\\", "\n",          "\x1b",
                                         "\xff", "\x80", "a",  "\xe5\x88\x86"};
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        char text[1000] = "";
        for (int i = 0; i < 300; i++)
            text_append(text, sizeof text, "%s", pieces[next_random(&seed) % ARRAY_LENGTH(pieces)]);
        struct html_json json = {0};
        html_json_text(&json, text);
        assert_null(memchr(json.bytes, '<', json.length));
        json_t *parsed = json_loadb(json.bytes, json.length, JSON_DECODE_ANY, NULL);
        char printable[4 * sizeof text];
        assert_non_null(parsed);
        assert_string_equal(json_string_value(parsed),
                            text_printable(printable, sizeof printable, text));
        json_decref(parsed);
        html_json_free(&json);
    }
}

TEST(findings_part_into_a_pattern_and_its_figures)
{
    static struct findings findings = {
        {{"a", "one", true, "It used 1.5 GiB of 12.", "See #a|b."}, {"b", "two", false, "", "9"}},
        2};
    static struct packed_findings packed;
    html_pack_findings(&findings, &packed);
    assert_string_equal(packed.pattern, "!|a|one|It used # GiB of #|See #a#b.|-|b|two||#");
    assert_string_equal(packed.figures, "1.5 12. # | 9 ");
}

TEST(a_series_keeps_its_gaps_and_leaves_out_what_was_never_read)
{
    struct series_point points[3] = {{.offset_ms = 10}, {.offset_ms = 30}, {.offset_ms = 35}};
    sample_set(&points[0].sample, METRIC_RSS, 5 * KIB + 1);
    sample_set(&points[2].sample, METRIC_RSS, 2 * KIB);
    struct html_json json = {0};
    html_json_series(&json, &(struct series){points, 3, 3});
    assert_true(span_equals((struct span){json.bytes, json.length},
                            "{\"offset_ms\":{\"unit\":1,\"steps\":[10,20,5]},"
                            "\"rss_bytes\":{\"unit\":1024,\"steps\":[6,null,-4]}}"));
    html_json_free(&json);
}

TEST(a_flood_of_failures_leaves_room_for_other_series)
{
    static struct series_candidate all[1000];
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
        all[i] = (struct series_candidate){.index = i, .has_failed = i < 900};
    all[950].family_hash = 1;
    all[960].unused_core_hours = 5;
    all[970].unused_gib_hours = 5;
    all[980].max_rss_bytes = GIB;
    all[990] = (struct series_candidate){.index = 990, .family_hash = 2, .has_failed = true};
    assert_int_equal(html_rank_candidates(all, ARRAY_LENGTH(all)), 0);
    const size_t expected[] = {0, 960, 970, 980, 990, 950, 1, 2};
    for (size_t i = 0; i < ARRAY_LENGTH(expected); i++)
        assert_int_equal(all[i].index, expected[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_column_unpacks_to_its_cells),
        cmocka_unit_test(a_column_of_many_numbers_unpacks_to_its_cells),
        cmocka_unit_test(a_constant_column_takes_no_room),
        cmocka_unit_test(any_bytes_become_what_a_terminal_shows_and_hold_no_markup),
        cmocka_unit_test(findings_part_into_a_pattern_and_its_figures),
        cmocka_unit_test(a_series_keeps_its_gaps_and_leaves_out_what_was_never_read),
        cmocka_unit_test(a_flood_of_failures_leaves_room_for_other_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
