/* Rows as a table, CSV and JSON. */
#include <string.h>

#include "render/json.h"
#include "render/rows.h"
#include "unit.h"

static const struct column id = {"job_id", "JOB", CELL_TEXT};
static const struct column name = {"name", "NAME", CELL_TEXT};
static const struct column memory = {"max_rss_bytes", "MEMORY", CELL_BYTES};
static const struct column started = {"started", "STARTED", CELL_INSTANT_MS};
static const struct column ratio = {"cpu_efficiency", "CPU%", CELL_RATIO};
static const struct column *const columns[] = {&id, &name, &memory, &started, &ratio};

enum {
    COLUMN_COUNT = ARRAY_LENGTH(columns)
};

typedef union cell row[COLUMN_COUNT];

#define ROW(job_id, job_name)                                                      \
    {                                                                              \
        {job_id}, {job_name}, {.integer = 5000000000}, {.integer = 1000000000000}, \
        {                                                                          \
            .real = 0.1                                                            \
        }                                                                          \
    }
#define UNKNOWN_ROW                                                 \
    {                                                               \
        {NULL}, {NULL}, {.integer = UNKNOWN}, {.integer = UNKNOWN}, \
        {                                                           \
            .real = NAN                                             \
        }                                                           \
    }

static void use_screen(const char *locale, const char *width)
{
    setenv("LC_ALL", locale, 1);
    setenv("COLUMNS", width, 1);
    setenv("TZ", "UTC", 1);
}

static char *render(const char *format, const row rows[], size_t count, const char *optional)
{
    char *text = NULL;
    size_t length;
    struct row_writer *writer;
    FILE *out = open_memstream(&text, &length);
    assert_int_equal(rows_begin(&writer, row_format_find(format), columns, COLUMN_COUNT, out, NULL),
                     0);
    rows_set_layout(writer, &(struct table_layout){.optional = optional});
    for (size_t i = 0; i < count; i++)
        assert_int_equal(rows_add(writer, rows[i], NULL), 0);
    assert_int_equal(rows_end(writer, 0, NULL), 0);
    fclose(out);
    return text;
}

static void expect(const char *format, const row rows[], size_t count, const char *expected)
{
    AUTO_FREE char *text = render(format, rows, count, "started cpu_efficiency");
    assert_string_equal(text, expected);
}

#define CSV_HEADER "job_id,name,max_rss_bytes,started,cpu_efficiency\n"

TEST(each_format_spells_known_and_unknown_cells)
{
    const row rows[] = {ROW("12_1", "model"), UNKNOWN_ROW};
    use_screen("C", "80");
    expect("table", rows, 2,
           "JOB   NAME    MEMORY  STARTED           CPU%\n"
           "12_1  model  4.7 GiB  2001-09-09 01:46   10%\n"
           "-     -            -  -                    -\n");
    expect("csv", rows, 2, CSV_HEADER "12_1,model,5000000000,2001-09-09T01:46:40Z,0.1\n,,,,\n");
    expect("json", rows, 2,
           "[\n  {\"job_id\": \"12_1\", \"name\": \"model\", \"max_rss_bytes\": 5000000000, "
           "\"started\": \"2001-09-09T01:46:40Z\", \"cpu_efficiency\": 0.1},\n"
           "  {\"job_id\": null, \"name\": null, \"max_rss_bytes\": null, \"started\": null, "
           "\"cpu_efficiency\": null}\n]\n");
}

TEST(no_rows_leave_csv_and_json_valid)
{
    expect("table", NULL, 0, "");
    expect("csv", NULL, 0, CSV_HEADER);
    expect("json", NULL, 0, "[]\n");
}

TEST(hostile_text_stays_text)
{
    static const struct {
        const char *given, *csv, *json, *table;
    } cases[] = {
        {"=1+1", ",'=1+1,", "\"=1+1\"", " =1+1 "},
        {"'=1+1", ",''=1+1,", "\"'=1+1\"", " '=1+1 "},
        {" @SUM(A1)", ",' @SUM(A1),", "\" @SUM(A1)\"", " @SUM(A1) "},
        {"a;=1", ",\"a;=1\",", "\"a;=1\"", " a;=1 "},
        {"<b>\"x\",", ",\"<b>\"\"x\"\",\",", "\"<b>\\\"x\\\",\"", " <b>\"x\", "},
        {"a\nb", ",\"a\nb\",", "\"a\\nb\"", " a\\x0ab "},
        {"\033[2J", ",\\x1b[2J,", "\"\\u001B[2J\"", " \\x1b[2J "},
        {"\xc2\x9bJ\x7f", ",\\xc2\\x9bJ\\x7f,", "\"\\u009bJ\\u007f\"", " \\xc2\\x9bJ\\x7f "},
        {"caf\xe9", ",caf\\xe9,", "\"caf\xef\xbf\xbd\"", " caf\\xe9 "},
        {"%s%n", ",%s%n,", "\"%s%n\"", " %s%n "},
    };
    use_screen("C.UTF-8", "80");
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const row rows[] = {ROW("1", cases[i].given)};
        AUTO_FREE char *csv = render("csv", rows, 1, NULL);
        AUTO_FREE char *json = render("json", rows, 1, NULL);
        AUTO_FREE char *table = render("table", rows, 1, NULL);
        if (!strstr(csv, cases[i].csv) || !strstr(json, cases[i].json) ||
            !strstr(table, cases[i].table))
            fail_msg("case %zu:\n%s%s%s", i, csv, json, table);
    }
}

TEST(a_long_json_row_is_whole)
{
    char text[5000];
    memset(text, 'x', sizeof text - 1);
    text[sizeof text - 1] = '\0';
    const row rows[] = {ROW("1", text)};
    AUTO_FREE char *json = render("json", rows, 1, NULL);
    json_t *parsed = json_loads(json, 0, NULL);
    assert_string_equal(json_string_value(json_object_get(json_array_get(parsed, 0), "name")),
                        text);
    json_decref(parsed);
}

TEST(wide_characters_align_and_are_escaped_outside_utf8)
{
    const row rows[] = {ROW("1", "気象"), ROW("2", "abcde")};
    use_screen("C.UTF-8", "20");
    expect("table", rows, 2, "JOB  NAME    MEMORY\n1    気象   4.7 GiB\n2    abcde  4.7 GiB\n");
    use_screen("xx_XX.UTF-8", "20");
    expect("table", rows, 2, "JOB  NAME    MEMORY\n1    気象   4.7 GiB\n2    abcde  4.7 GiB\n");
    use_screen("C", "80");
    AUTO_FREE char *ascii = render("table", rows, 2, NULL);
    assert_non_null(strstr(ascii, "\\xe6\\xb0\\x97"));
}

TEST(a_narrow_table_drops_optional_columns_and_keeps_ids_whole)
{
    const row rows[] = {ROW("20260101T0000Z/forecast", "a_rather_long_name_of_a_task")};
    use_screen("C", "46");
    expect("table", rows, 1,
           "JOB                      NAME           MEMORY\n"
           "20260101T0000Z/forecast  a_rath~_task  4.7 GiB\n");
}

TEST(shortened_names_stay_different_and_the_table_fits)
{
    enum {
        ROWS = 6
    };
    uint64_t seed = 1;
    use_screen("C", "80");
    for (int trial = 0; trial < 200; trial++) {
        char names[ROWS][61] = {0};
        row rows[ROWS];
        size_t place = next_random(&seed) % 60;
        for (size_t i = 0; i < ROWS; i++) {
            memset(names[i], 'n', 60);
            names[i][place] = (char)('A' + i);
            memcpy(rows[i], (row)ROW("7", names[i]), sizeof(row));
        }
        AUTO_FREE char *table = render("table", (const row *)rows, ROWS, "started cpu_efficiency");
        struct span rest = span_of(strchr(table, '\n') + 1);
        struct span line;
        for (size_t i = 0; i < ROWS && span_split(&rest, '\n', &line); i++) {
            assert_in_range(line.length, 1, 80);
            assert_non_null(memchr(line.start, names[i][place], line.length - strlen("4.7 GiB")));
            assert_non_null(memmem(line.start, line.length, "4.7 GiB", strlen("4.7 GiB")));
        }
    }
}

TEST(a_failed_write_is_an_error)
{
    AUTO_FCLOSE FILE *full = fopen("/dev/full", "we");
    struct row_writer *writer;
    assert_int_equal(rows_begin(&writer, row_format_find("csv"), columns, COLUMN_COUNT, full, NULL),
                     0);
    assert_int_equal(rows_end(writer, 0, NULL), -ENOSPC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_spells_known_and_unknown_cells),
        cmocka_unit_test(no_rows_leave_csv_and_json_valid),
        cmocka_unit_test(hostile_text_stays_text),
        cmocka_unit_test(a_long_json_row_is_whole),
        cmocka_unit_test(wide_characters_align_and_are_escaped_outside_utf8),
        cmocka_unit_test(a_narrow_table_drops_optional_columns_and_keeps_ids_whole),
        cmocka_unit_test(shortened_names_stay_different_and_the_table_fits),
        cmocka_unit_test(a_failed_write_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
