/* Parsers, labels, text and directories. */
#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/directory.h"
#include "base/error.h"
#include "unit.h"

struct example {
    const char *text;
    int64_t value; /* UNKNOWN: refused */
};

static void check(int (*parse)(struct span, int64_t *), const struct example *examples)
{
    for (; examples->text; examples++) {
        int64_t value = UNKNOWN;
        int result = parse(span_of(examples->text), &value);
        if (value != examples->value || (result < 0) == is_known(value))
            fail_msg("'%s' gave %lld, result %d", examples->text, (long long)value, result);
    }
}

TEST(counts_are_digits_only)
{
    check(parse_count, (const struct example[]){{"0", 0},
                                                {"010", 10},
                                                {"9223372036854775807", INT64_MAX},
                                                {"9223372036854775808", UNKNOWN},
                                                {"18446744073709551616", UNKNOWN},
                                                {"-1", UNKNOWN},
                                                {"+1", UNKNOWN},
                                                {"12x", UNKNOWN},
                                                {" 1", UNKNOWN},
                                                {"", UNKNOWN},
                                                {0}});
}

TEST(durations_in_every_spelling)
{
    check(parse_duration_ms,
          (const struct example[]){{"250ms", 250},     {"10", 10000},
                                   {"1.5s", 1500},     {".5", 500},
                                   {"2m", 120000},     {"2 MIN", 120000},
                                   {"1h30m", 5400000}, {"30d", 30 * DAY_MS},
                                   {"PT10S", 10000},   {"P1DT1M", DAY_MS + MINUTE_MS},
                                   {"P1M", UNKNOWN},   {"P", UNKNOWN},
                                   {"PT", UNKNOWN},    {"1h30", UNKNOWN},
                                   {"1,5s", UNKNOWN},  {"-1s", UNKNOWN},
                                   {"1e3", UNKNOWN},   {"s", UNKNOWN},
                                   {"1 2", UNKNOWN},   {"999999999999999d", UNKNOWN},
                                   {"", UNKNOWN},      {0}});
}

TEST(sizes_are_powers_of_1024)
{
    check(parse_size_bytes, (const struct example[]){{"4096", 4096},
                                                     {"512k", 512 * KIB},
                                                     {"1.5G", 1536 * MIB},
                                                     {"2 GiB", 2 * GIB},
                                                     {"2gb", 2 * GIB},
                                                     {"1G1", UNKNOWN},
                                                     {"G", UNKNOWN},
                                                     {"9999999P", UNKNOWN},
                                                     {0}});
}

TEST(instants_are_local_without_a_zone)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const int64_t midnight_ms = INT64_C(1761436800000); /* 2025-10-26, when the clocks went back */
    check(parse_instant_ms,
          (const struct example[]){{"2025-10-26T00:00:00Z", midnight_ms},
                                   {"2025-10-26", midnight_ms - 2 * HOUR_MS},
                                   {"2025-10-26 02:30", midnight_ms + 30 * MINUTE_MS},
                                   {"2025-10-26T03:00:00", midnight_ms + 2 * HOUR_MS},
                                   {"2025-10-26T05:30:00.25+05:30", midnight_ms + 250},
                                   {"2025-10-25T23:00:00-0100", midnight_ms},
                                   {"2025-02-29", UNKNOWN},
                                   {"2025-13-01", UNKNOWN},
                                   {"2025-10-26T24:00", UNKNOWN},
                                   {"26/10/2025", UNKNOWN},
                                   {"2025-10-26x", UNKNOWN},
                                   {0}});
    check(parse_instant_or_age_ms, (const struct example[]){{"20251026", UNKNOWN}, {0}});
}

TEST(instants_agree_with_the_c_library)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        int64_t instant_ms = (int64_t)(next_random(&seed) % UINT64_C(8000000000)) * 1000;
        int64_t parsed_ms = UNKNOWN;
        assert_int_equal(parse_instant_ms(span_of(format_instant(instant_ms).text), &parsed_ms), 0);
        assert_int_equal(parsed_ms, instant_ms);
    }
}

TEST(labels_round_without_odd_edges)
{
    assert_string_equal(format_bytes(UNKNOWN).text, "-");
    assert_string_equal(format_bytes(0).text, "0 B");
    assert_string_equal(format_bytes(1536 * MIB).text, "1.5 GiB");
    assert_string_equal(format_bytes(GIB - 1).text, "1.0 GiB");
    assert_string_equal(format_bytes(10 * MIB - 1).text, "10 MiB");
    assert_string_equal(format_bytes(INT64_MAX).text, "8.0 EiB");
    assert_string_equal(format_duration(0).text, "0s");
    assert_string_equal(format_duration(999).text, "999ms");
    assert_string_equal(format_duration(9999).text, "10s");
    assert_string_equal(format_duration(59999).text, "1m00s");
    assert_string_equal(format_duration(HOUR_MS - 1).text, "1h00m");
    assert_string_equal(format_duration(76 * HOUR_MS).text, "3d04h");
    assert_string_equal(format_percent(0.001).text, "<1%");
}

TEST(text_is_cut_between_characters)
{
    char buffer[4];
    assert_false(TEXT_COPY(buffer, "a\xe2\x82\xac"));
    assert_string_equal(buffer, "a");
    assert_false(TEXT_FORMAT(buffer, "%s!", "\xe2\x82\xac"));
    assert_string_equal(buffer, "\xe2\x82\xac");
}

TEST(printable_text_cannot_steer_a_terminal)
{
    char buffer[80];
    assert_string_equal(
        text_printable(buffer, sizeof buffer, "\x1b[2J\n\xc3\xa9\xff\xc2\x9b\xc0\xaf"),
        "\\x1b[2J\\x0a\xc3\xa9\\xff\\xc2\\x9b\\xc0\\xaf");
}

TEST(a_long_path_does_not_push_the_cause_out)
{
    struct error error;
    assert_int_equal(error_system(&error, ENOSPC, "%02000d", 0), -ENOSPC);
    assert_non_null(strstr(error.text, "0: No space left on device"));
}

static int is_not_dots(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

TEST(a_listing_agrees_with_readdir_across_many_refills)
{
    struct dirent **expected;
    int count = scandir("/proc/self", &expected, is_not_dots, NULL);
    assert_true(count > 20);
    AUTO_CLOSE int fd = open("/proc/self", O_RDONLY | O_DIRECTORY);
    char buffer[100];
    struct directory directory = {fd, buffer + 1, sizeof buffer - 1};
    struct directory_entry entry;
    for (int i = 0; i < count; i++) {
        assert_true(directory_next(&directory, &entry));
        assert_string_equal(entry.name, expected[i]->d_name);
        assert_int_equal(entry.inode, expected[i]->d_ino);
        assert_int_equal(entry.type, expected[i]->d_type);
        free(expected[i]);
    }
    free(expected);
    assert_false(directory_next(&directory, &entry));
    assert_int_equal(directory.result, 0);
}

TEST(a_listing_that_fails_says_why)
{
    AUTO_CLOSE int fd = open("/dev/null", O_RDONLY);
    char buffer[280];
    struct directory directory = {fd, buffer, sizeof buffer};
    assert_false(directory_next(&directory, &(struct directory_entry){0}));
    assert_int_equal(directory.result, -ENOTDIR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_digits_only),
        cmocka_unit_test(durations_in_every_spelling),
        cmocka_unit_test(sizes_are_powers_of_1024),
        cmocka_unit_test(instants_are_local_without_a_zone),
        cmocka_unit_test(instants_agree_with_the_c_library),
        cmocka_unit_test(labels_round_without_odd_edges),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(a_long_path_does_not_push_the_cause_out),
        cmocka_unit_test(a_listing_agrees_with_readdir_across_many_refills),
        cmocka_unit_test(a_listing_that_fails_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
