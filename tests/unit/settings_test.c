/* The config file's syntax: each spelling gives the right value or a message with the true line. */
#include "config/settings.h"

#include <string.h>

#include "unit.h"

static char messages[4096];
static struct settings settings;

static void keep_message(void *context, const char *message)
{
    (void)context;
    text_append(messages, sizeof messages, "%s\n", message);
}

static int apply_bytes(struct span text)
{
    messages[0] = '\0';
    settings_free(&settings);
    assert_int_equal(settings_load(&settings, "/dev/null", NULL), 0);
    return settings_apply_text(&settings, text, "/site/x.conf", &(struct warner){keep_message});
}

static void apply(const char *text)
{
    int problems = apply_bytes(span_of(text));
    assert_string_equal(messages, "");
    assert_int_equal(problems, 0);
}

static void assert_refused(const char *text, const char *expected)
{
    assert_int_equal(apply_bytes(span_of(text)), 1);
    if (!strstr(messages, expected))
        fail_msg("for '%s', expected '%s' in '%s'", text, expected, messages);
}

TEST(loose_spellings_give_the_same_time)
{
    static const char *const spellings[] = {
        "interval = 10s",
        "interval=10",
        "interval = 010",
        "\xef\xbb\xbfinterval = 10s\r\n",
        "INTERVAL = 10S",
        "  Interval\t:\t10 s  ",
        "interval\u00a0=\u00a010s\u00a0",
        "interval = \"10s\"",
        "interval = '10s';",
        "interval = \u201c10s\u201d",
        "interval = 10s;",
        "interval = 10s # ten",
        "interval = 10s; ; ten",
        "interval = 10s // ten",
        "interval = 10s /* ten */",
        "interval = PT10S",
        "[jobmon]\n; one\n// two\n/* three\ninterval = 3s\n*/\ninterval = 1s\ninterval = 10s",
        "# old Mac\rinterval = 10s\r",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
        apply(spellings[i]);
        assert_int_equal(settings.interval_ms, 10000);
    }
    apply("stall-after = off\nStall Command Lines = YES");
    assert_int_equal(settings.stall_after_ms, 0);
    assert_true(settings.stall_command_lines);
}

TEST(paths_are_read_as_meant)
{
    static const char *const cases[][2] = {
        {"/a;", "/a"},
        {"/a#b", "/a#b"},
        {"/a //b", "/a"},
        {"/a//b", "/a//b"},
        {"/a;b", "/a;b"},
        {"/my data, old/it's.db", "/my data, old/it's.db"},
        {"\"/a #b\" # c", "/a #b"},
        {"\"/a\\x2db\"", "/a\\x2db"},
        {"'/a\\\\$B'", "/a\\\\$B"},
        {"/a/*/b", "/a/*/b"},
        {"~/x", "/home/100%u/x"},
        {"$HOME/x", "/home/100%u/x"},
        {"\"${HOME}x\"", "/home/100%ux"},
        {"$XDG_STATE_HOME/x", "/home/100%u/.local/state/x"},
        {"x.db", "/site/x.db"},
        {"./x.db", "/site/x.db"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        char line[128];
        TEXT_FORMAT(line, "database = %s\n", cases[i][0]);
        apply(line);
        assert_string_equal(settings.database, cases[i][1]);
    }
}

TEST(the_spool_keeps_its_placeholder_and_gains_none)
{
    apply("spool_dir = ~/spool/%u");
    assert_string_equal(settings.spool_dir, "/home/100%%u/spool/%u");
}

TEST(a_command_is_untouched)
{
    static const char *const commands[] = {
        "echo $HOME ${UNSET} # kept; kept",       "py-spy dump --pid \"$PID\" | grep '#' ;",
        "\"$HOME/my tools/dump\" --pid \"$PID\"", "'first'; 'second'",
        "printf 'a\\n\\x2d\\\\' /* `id` */ // b",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        char line[128];
        TEXT_FORMAT(line, "on_stall = %s\r\n", commands[i]);
        apply(line);
        assert_string_equal(settings.on_stall, commands[i]);
    }
    apply("on_stall = \"echo \\\"$A\\\" '\\n' # b\" # c");
    assert_string_equal(settings.on_stall, "echo \"$A\" '\\n' # b");
    apply("on_stall = true\non_stall =");
    assert_null(settings.on_stall);
}

TEST(a_bad_line_is_named_and_the_others_apply)
{
    static const char *const cases[][2] = {
        {"intervall = 2s", "unknown key 'intervall'; did you mean 'interval'?"},
        {"colour = red", "unknown key 'colour'"},
        {"interval 2s", "expected 'key = value'"},
        {"[other]", "expected 'key = value'"},
        {"interval = soon", "interval: 'soon' is not a time"},
        {"interval = 1,5s", "'1,5s' is not a time"},
        {"interval = -1", "'-1' is not a time"},
        {"interval = 0", "shorter than 1ms"},
        {"stall_after = 0.0001s", "shorter than 1ms"},
        {"interval = 99999999999999999999", "longer than 3650d"},
        {"interval =", "the value is missing"},
        {"database == /a", "one '='"},
        {"stall_command_lines = maybe", "neither true nor false"},
        {"database = \"/a", "the quote is not closed"},
        {"database = /a\"", "stray quote"},
        {"database = \"/a\" b", "unexpected 'b'"},
        {"database = \"${NOT_SET}/a\"", "the variable NOT_SET is not set"},
        {"database = ~bob/a", "~USER is not expanded"},
        {"on_stall = a \\", "cannot go on in the next line"},
        {"on_stall = df\u00a0-h", "no-break space"},
        {"database = /a\x01", "control character"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        char text[256];
        TEXT_FORMAT(text, "# one\n# two\n\n%s\non_stall_timeout = 7s\n", cases[i][0]);
        assert_refused(text, cases[i][1]);
        assert_memory_equal(messages, "/site/x.conf:4: ", 16);
        assert_int_equal(settings.interval_ms, 1000);
        assert_int_equal(settings.on_stall_timeout_ms, 7000);
    }
    assert_refused("\n/* open\ninterval = 2s\n", "x.conf:2: the comment is not closed");
    assert_int_equal(apply_bytes((struct span){"database = /a\0b", 15}), 1);
}

TEST(an_endless_value_is_refused)
{
    static char text[900000] = "on_stall = ";
    memset(text + strlen(text), 'x', sizeof text - 100);
    assert_refused(text, "x.conf:1: the line is longer than");
    text[SETTING_VALUE_SIZE + 100] = '\0';
    assert_refused(text, "the value is longer than 8191 bytes");
}

static char *printed(bool with_origins)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    settings_print(&settings, with_origins, out);
    assert_int_equal(fclose(out), 0);
    return text;
}

TEST(any_text_survives_being_printed_and_read)
{
    static const char *const pieces[] = {" ",      "#",      ";",      "'",    "\"", "\\",   "$",
                                         "~",      "%u",     "\n",     "\r",   "\t", "x",    "n",
                                         "41",     "//",     "/*",     "*/",   "=",  "\x1b", "\xff",
                                         "\u00e9", "\u201d", "\u00a0", "${A}", "`",  ":",    ","};
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        char value[64] = "/";
        for (uint64_t count = 1 + next_random(&seed) % 8; count > 0; count--)
            text_append(value, sizeof value, "%s",
                        pieces[next_random(&seed) % ARRAY_LENGTH(pieces)]);
        apply("");
        for (size_t setting = 0; setting < SETTING_COUNT; setting++)
            settings_apply_flag(&settings, setting, value + setting_is_shell_text(setting), NULL);
        AUTO_FREE char *text = printed(round % 2);
        apply(text);
        assert_string_equal(settings.on_stall, value + 1);
        assert_string_equal(settings.database, value);
        assert_string_equal(settings.spool_dir, value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loose_spellings_give_the_same_time),
        cmocka_unit_test(paths_are_read_as_meant),
        cmocka_unit_test(the_spool_keeps_its_placeholder_and_gains_none),
        cmocka_unit_test(a_command_is_untouched),
        cmocka_unit_test(a_bad_line_is_named_and_the_others_apply),
        cmocka_unit_test(an_endless_value_is_refused),
        cmocka_unit_test(any_text_survives_being_printed_and_read),
    };
    setenv("HOME", "/home/100%u", 1);
    unsetenv("XDG_STATE_HOME");
    for (size_t setting = 0; setting < SETTING_COUNT; setting++)
        unsetenv(setting_key(setting)->variable);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    settings_free(&settings);
    return failures;
}
