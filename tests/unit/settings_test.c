/* The config file's syntax: each spelling gives the right value or a message with the true line. */
#include "config/settings.h"

#include <string.h>

#include "config/config_line.h"
#include "config/parse.h"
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
        {"database ${HOME}/a", "expected 'key = value'"},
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
    text[CONFIG_VALUE_SIZE + 100] = '\0';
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
        for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
            bool is_command = strcmp(setting_key(setting)->key, "on_stall") == 0;
            settings_apply_flag(&settings, setting, value + is_command, NULL);
        }
        AUTO_FREE char *text = printed(round % 2);
        apply(text);
        assert_string_equal(settings.on_stall, value + 1);
        assert_string_equal(settings.database, value);
        assert_string_equal(settings.spool_dir, value);
    }
}

/* What is printed after the settings outside sections. */
static void assert_sections(const char *expected)
{
    AUTO_FREE char *text = printed(false);
    const char *first = strstr(text, "\nfinding ");
    assert_string_equal(first ? first + 1 : "", expected);
}

#define IDLE_CPUS "finding idle-cpus {\n    enabled = false\n    threshold = 0.5\n}\n"

TEST(a_section_may_be_laid_out_in_any_way)
{
    static const char *const spellings[] = {
        IDLE_CPUS,
        "finding idle-cpus{enabled=no threshold=0.5}",
        "FINDING \"idle-cpus\" { Enabled = 'OFF'; threshold = \"0.5\"; }; # }",
        "finding idle-cpus # {\r\n\r\n{ // it's\r\n\u00a0enabled = /* }\r\n*/ 0 ; }\r\nthreshold "
        "=\r\n0.5#\r\n}",
        "finding idle-cpus { enabled = false } finding idle-cpus { threshold = 0.5 }",
        "finding idle-cpus { enabled = true threshold = 0.5 }\nfinding idle-cpus { enabled = 0 }",
        "/* finding oom { enabled = false } */ " IDLE_CPUS "finding lost {}",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
        char text[256];
        TEXT_FORMAT(text, "%s\ninterval: 7 s", spellings[i]);
        apply(text);
        assert_sections(IDLE_CPUS);
        assert_int_equal(settings.interval_ms, 7000);
    }
}

TEST(a_bad_section_is_named_and_the_rest_applies)
{
    static const char *const cases[][2] = {
        {"project md { names = {\"md-*\",\n 'a}'} }", ":4: unknown section 'project'"},
        {"tape\n{\n interval = 1m\n inner { a = 1 }\n}", ":4: unknown section 'tape'"},
        {"findings oom { enabled = no }",
         ":4: unknown section 'findings'; did you mean 'finding'?"},
        {"finding idle-tapes {\n colour = red\n}", ":4: finding: unknown kind 'idle-tapes'"},
        {"finding io_wait { enabled = no }", "did you mean 'io-wait'?"},
        {"finding oom {\n# c\n enable = no\n}", ":6: finding oom: unknown key 'enable'; did you"},
        {"finding oom {\n/* c */ enabled = maybe }",
         ":5: finding oom: enabled: 'maybe' is neither"},
        {"finding oom { threshold = 1 }", ":4: finding oom: threshold: this kind has none"},
        {"finding idle-cpus { threshold = 50 }", "threshold: '50' is not a number from 0 to 1"},
        {"finding io-wait { threshold = -0.1 }", "'-0.1' is not a number"},
        {"finding io-wait { threshold = nan }", "'nan' is not a number"},
        {"finding memory-growth { threshold = 0 }", "'0' is not a number from 1 to 1048576"},
        {"finding io-wait {\n threshold = 0,5\n}", ":5: this finding section is skipped: unexp"},
        {"finding oom { enabled }", ":4: this finding section is skipped: missing equal sign"},
        {"finding { enabled = no }", ":4: this finding section is skipped: missing title"},
        {"finding oom { '' = 1 }", ":4: this finding section is skipped: a key is empty"},
        {"finding oom { enabled = \"\\9\" }", ":4: this finding section is skipped: bad escape"},
        {"finding oom { enabled = no", ":4: expected 'NAME TITLE { ... }'"},
        {"finding oom { enabled = \"no }", ":4: expected 'NAME TITLE { ... }'"},
        {"finding oom { /* enabled = no }", ":4: expected 'NAME TITLE { ... }'"},
        {"finding oom", ":4: expected 'NAME TITLE { ... }'"},
        {"finding oom {\n enabled = \"no\n}", ":5: the quote is not closed"},
        {"finding oom {\n enabled = ${UNSET:-no}\n}", ":5: a section has no variables"},
        {"finding oom { enabled = \"${\" }", ":4: a section has no variables"},
        {"finding oom* { enabled = no }", ":4: put a word with a * in quotes"},
        {"finding oom { enabled = no\x01 }", ":4: control character"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        char text[512];
        TEXT_FORMAT(text,
                    "# one\nfinding idle-cpus { enabled = no } # two\ndatabase = /a\n%s\n"
                    "on_stall_timeout = 7s\nfinding idle-cpus { threshold = 0.5 }\n",
                    cases[i][0]);
        assert_refused(text, cases[i][1]);
        assert_sections(IDLE_CPUS);
        assert_string_equal(settings.database, "/a");
        assert_int_equal(settings.interval_ms, 1000);
        assert_int_equal(settings.on_stall_timeout_ms, 7000);
        AUTO_FREE char *with_origins = printed(true);
        size_t line = 6;
        for (const char *byte = cases[i][0]; *byte; byte++)
            line += *byte == '\n';
        TEXT_FORMAT(text, "threshold = 0.5  # /site/x.conf:%zu\n", line);
        assert_non_null(strstr(with_origins, text));
    }
}

TEST(unknown_keys_leave_the_others_of_their_section_in_force)
{
    assert_int_equal(apply_bytes(span_of("finding idle-cpus {\n after = 5m enabled = no\n"
                                         " users = {\"a\",\n \"b\"}\n threshold = 0.5\n}\nx\n")),
                     3);
    assert_sections(IDLE_CPUS);
    assert_string_equal(
        messages,
        "/site/x.conf:2: finding idle-cpus: unknown key 'after'; 'man jobmon.conf' lists the keys\n"
        "/site/x.conf:3: finding idle-cpus: unknown key 'users'; 'man jobmon.conf' lists the keys\n"
        "/site/x.conf:7: expected 'key = value', not 'x'\n");
}

TEST(endless_sections_are_refused)
{
    static char text[100000];
    char *end = text;
    for (int i = 0; i < 1001; i++)
        end = stpcpy(end, "finding oom {}\n");
    assert_refused(text, "x.conf:1001: a file may have 1000 sections at most");
    end = stpcpy(text, "finding oom { /*");
    memset(end, '\n', 70000);
    stpcpy(end + 70000, "# */ }");
    assert_refused(text, "x.conf:1: expected 'NAME TITLE { ... }' of 64 KiB at most");
}

static int keep_entry(void *context, struct config_entry *entry, struct error *error)
{
    (void)error;
    return section_values_put(context, entry);
}

TEST(a_list_and_any_title_survive_being_read_and_printed)
{
    static const struct config_key no_keys[] = {{0}};
    static const struct config_section sections[] = {
        {"family", .keys = {{"names", .is_list = true}}}, {0}};
    static const char expected[] = "family \"A:b \\x22\\x24{c}\" {\n"
                                   "    names = {\"md-*\", \"#\", b}\n}\n"
                                   "family none {\n    names = {}\n}\n";
    static const char *const texts[] = {
        "family 'A:b \"${c}' { names = {\"md-*\", # c\n '#'} names += b }\n"
        "family none { names = {a} } family none { names = {} }",
        expected,
    };
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        struct section_values values = {0};
        assert_int_equal(config_parse(span_of(texts[i]), "x",
                                      &(struct config_schema){no_keys, sections},
                                      &(struct config_sink){keep_entry, &values}, NULL),
                         0);
        char text[256] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        section_values_print(&values, false, out);
        assert_int_equal(fclose(out), 0);
        section_values_free(&values);
        assert_string_equal(text, expected);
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
        cmocka_unit_test(a_section_may_be_laid_out_in_any_way),
        cmocka_unit_test(a_bad_section_is_named_and_the_rest_applies),
        cmocka_unit_test(unknown_keys_leave_the_others_of_their_section_in_force),
        cmocka_unit_test(endless_sections_are_refused),
        cmocka_unit_test(a_list_and_any_title_survive_being_read_and_printed),
    };
    setenv("HOME", "/home/100%u", 1);
    unsetenv("XDG_STATE_HOME");
    for (size_t setting = 0; setting < SETTING_COUNT; setting++)
        unsetenv(setting_key(setting)->variable);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    settings_free(&settings);
    return failures;
}
