/* Lines in each encoding and ending, across the reader's blocks. */
#include "base/line_reader.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#include "unit.h"

#define BYTES(literal) ((struct span){literal, sizeof(literal) - 1})

/* Each line in brackets, and ! for one that is too long. */
static const char *lines_of(struct span input, size_t longest_line)
{
    static char result[256];
    struct line_reader reader;
    struct span line;
    result[0] = '\0';
    assert_int_equal(line_reader_open(&reader, (struct byte_source){.memory = input}, longest_line),
                     0);
    for (int got; (got = line_reader_next(&reader, &line)) != 0;) {
        if (got == -E2BIG)
            text_append(result, sizeof result, "!");
        else
            text_append(result, sizeof result, "%d[%.*s]", (int)reader.line_number,
                        (int)line.length, line.start);
    }
    line_reader_free(&reader);
    return result;
}

TEST(every_ending_and_encoding_gives_the_same_lines)
{
    const struct span inputs[] = {
        BYTES("x\n\ny\n"),
        BYTES("x\n\ny"),
        BYTES("x\r\n\r\ny\r\n"),
        BYTES("x\r\r\n\r\r\ny\r\r\n"),
        BYTES("x\r\ry\r"),
        BYTES("\xef\xbb\xbfx\n\n\xef\xbb\xbfy\n"),
        BYTES("\xff\xfex\0\r\0\n\0\n\0y\0"),
        BYTES("\xfe\xff\0x\0\n\0\n\0y"),
        BYTES("x\0\n\0\n\0y\0"),
        BYTES("\0x\0\n\0\n\0y"),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(inputs); i++)
        assert_string_equal(lines_of(inputs[i], 10), "1[x]2[]3[y]");
    assert_string_equal(lines_of(BYTES(""), 10), "");
}

TEST(a_long_line_is_skipped_and_counted)
{
    static char input[300000];
    memset(input, 'x', sizeof input);
    input[1] = input[sizeof input - 2] = '\n';
    assert_string_equal(lines_of((struct span){input, sizeof input}, 1000), "1[x]!3[x]");
}

TEST(a_surrogate_pair_survives_at_any_offset)
{
    enum {
        PAIRS = 40000
    };
    static const unsigned char pair[] = {0x3d, 0xd8, 0x00, 0xde};
    static char input[2 + 4 * PAIRS] = "\xff\xfe";
    for (size_t i = 0; i < PAIRS; i++)
        memcpy(input + 2 + 4 * i, pair, sizeof pair);
    struct line_reader reader;
    struct span line;
    struct byte_source source = {.memory = {input, sizeof input}};
    assert_int_equal(line_reader_open(&reader, source, 2 * sizeof input), 0);
    assert_int_equal(line_reader_next(&reader, &line), 1);
    for (size_t i = 0; i < PAIRS; i++)
        assert_true(span_skip_prefix(&line, "\U0001F600"));
    assert_int_equal(line.length, 0);
    line_reader_free(&reader);
}

TEST(utf16_gives_characters_of_every_length)
{
    const char *expected = "1[x\u00e9\u20ac\U0010ffff]";
    assert_string_equal(lines_of(BYTES("\xff\xfex\0\xe9\0\xac\x20\xff\xdb\xff\xdf"), 20), expected);
    assert_string_equal(lines_of(BYTES("\xfe\xff\0x\0\xe9\x20\xac\xdb\xff\xdf\xff"), 20), expected);
}

TEST(a_lone_surrogate_is_replaced_and_an_odd_byte_is_dropped)
{
    assert_string_equal(lines_of(BYTES("\xff\xfe\x3d\xd8x\0"), 10), "1[\ufffdx]");
    assert_string_equal(lines_of(BYTES("\xff\xfe\0\xde\0\xde"), 10), "1[\ufffd\ufffd]");
    assert_string_equal(lines_of(BYTES("\xfe\xff\xd8\x3d\xd8\x3d\xde\0"), 20),
                        "1[\ufffd\U0001F600]");
    assert_string_equal(lines_of(BYTES("\xff\xfex\0\x3d\xd8y"), 20), "1[x\ufffd]");
}

static int is_gconv_module(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size, (void)context;
    return strstr(object->dlpi_name, "/gconv/") != NULL;
}

/* The static build is copied to hosts whose modules belong to another glibc, or are missing. */
TEST(utf16_loads_no_gconv_module)
{
    const struct span inputs[] = {BYTES("\xff\xfex\0"), BYTES("\xfe\xff\0x")};
    for (size_t i = 0; i < ARRAY_LENGTH(inputs); i++) {
        struct line_reader reader;
        assert_int_equal(line_reader_open(&reader, (struct byte_source){.memory = inputs[i]}, 10),
                         0);
        assert_int_equal(dl_iterate_phdr(is_gconv_module, NULL), 0);
        line_reader_free(&reader);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_ending_and_encoding_gives_the_same_lines),
        cmocka_unit_test(a_long_line_is_skipped_and_counted),
        cmocka_unit_test(a_surrogate_pair_survives_at_any_offset),
        cmocka_unit_test(utf16_gives_characters_of_every_length),
        cmocka_unit_test(a_lone_surrogate_is_replaced_and_an_odd_byte_is_dropped),
        cmocka_unit_test(utf16_loads_no_gconv_module),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
