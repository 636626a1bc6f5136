/* Fuzz targets for what people type and save: settings, times, sizes and lines. */
#include <inttypes.h>
#include <string.h>

#include "analysis/findings/findings.h"
#include "base/clock.h"
#include "base/line_reader.h"
#include "config/settings.h"
#include "fuzz.h"
#include "import/table/time.h"

static void require_thresholds_in_range(const struct finding_settings *settings)
{
    for (size_t kind = 0; settings->kinds && kind < finding_kind_count(); kind++) {
        const struct finding_setting *setting = &settings->kinds[kind];
        const struct finding_threshold *range = finding_kind_threshold(kind);
        if (setting->has_threshold)
            REQUIRE(range->meaning && setting->threshold >= range->lowest &&
                    setting->threshold <= range->highest);
    }
}

/* Returns the number of problems, and in *printed what `jobmon config` would show. */
static int apply_and_print(struct span content, char **printed)
{
    struct settings settings = {.interval_ms = 1000, .on_stall_timeout_ms = 1000};
    size_t length;
    int problems = settings_apply_text(&settings, content, "/etc/jobmon.conf", &fuzz_warner);
    REQUIRE(problems >= 0 && settings.interval_ms > 0 && settings.stall_after_ms >= 0);
    require_thresholds_in_range(&settings.findings);
    FILE *out = open_memstream(printed, &length);
    REQUIRE(out);
    settings_print(&settings, false, out);
    REQUIRE(fclose(out) == 0);
    settings_free(&settings);
    return problems;
}

void fuzz_config(struct span input)
{
    AUTO_FREE char *printed = NULL;
    AUTO_FREE char *again = NULL;
    apply_and_print(input, &printed);
    REQUIRE(apply_and_print(span_of(printed), &again) == 0);
    REQUIRE(strcmp(printed, again) == 0);
}

static void check_quantity(struct span input, int (*parse)(struct span, int64_t *),
                           const char *unit, struct label (*format)(int64_t))
{
    int64_t value, again;
    struct label exact;
    if (parse(input, &value) < 0)
        return;
    TEXT_FORMAT(exact.text, "%" PRId64 "%s", value, unit);
    REQUIRE(value >= 0 && parse(span_of(exact.text), &again) == 0 && again == value);
    /* What people are shown can be typed back in, and is right to 5%. */
    if (format && value < INT64_MAX / 16) {
        REQUIRE(parse(span_of(format(value).text), &again) == 0);
        REQUIRE(llabs(again - value) <= value / 19);
    }
}

static void check_instants(struct span input)
{
    static struct midnights midnights;
    const int64_t year_10000_ms = 253402300800 * SECOND_MS;
    int64_t instant_ms, again;
    if (parse_instant_ms(input, &instant_ms) == 0 && instant_ms >= 0 &&
        instant_ms < year_10000_ms) {
        REQUIRE(parse_instant_ms(span_of(format_instant(instant_ms).text), &again) == 0);
        REQUIRE(again == instant_ms / SECOND_MS * SECOND_MS);
        /* sacct's quick way gives the same answer. */
        if (parse_history_instant(input, &midnights, &again) == 0)
            REQUIRE(again == instant_ms);
    }
    if (input.length && parse_history_instant(input, &midnights, &instant_ms) >= 0)
        REQUIRE(is_known(instant_ms));
    if (parse_instant_or_age_ms(input, &instant_ms) == 0)
        REQUIRE(is_known(instant_ms));
}

void fuzz_quantities(struct span input)
{
    int64_t duration_ms;
    double decimal;
    check_quantity(input, parse_count, "", NULL);
    check_quantity(input, parse_duration_ms, "ms", format_duration);
    check_quantity(input, parse_size_bytes, "B", format_bytes);
    check_instants(input);
    if (parse_decimal(input, &decimal) == 0)
        REQUIRE(decimal >= 0);
    if (input.length && parse_clock_duration(input, &duration_ms) >= 0)
        REQUIRE(duration_ms >= 0);
}

static void check_lines(struct span input, size_t longest_line)
{
    struct line_reader reader;
    struct span line;
    REQUIRE(line_reader_open(&reader, (struct byte_source){.memory = input}, longest_line) == 0);
    for (int result; (result = line_reader_next(&reader, &line)) != 0;) {
        REQUIRE(reader.line_number <= (int64_t)input.length);
        if (result != -E2BIG)
            REQUIRE(result == 1 && line.length <= longest_line &&
                    !memchr(line.start, reader.line_end, line.length));
    }
    line_reader_free(&reader);
}

/* Valid UTF-8 without a control character. */
static void require_printable(struct span text)
{
    while (text.length) {
        uint32_t code_point;
        size_t length = utf8_decode(text, &code_point);
        REQUIRE(length && code_point >= ' ' && (code_point < 0x7f || code_point > 0x9f));
        text = (struct span){text.start + length, text.length - length};
    }
}

void fuzz_text(struct span input)
{
    size_t size = 1 + input.length * 7 % 97;
    AUTO_FREE char *text = strndup(input.start, input.length);
    AUTO_FREE char *buffer = malloc(size);
    REQUIRE(text && buffer);
    check_lines(input, size);
    require_printable(span_of(text_printable(buffer, size, text)));
    REQUIRE(text_copy(buffer, size, text) == (strlen(text) < size));
    REQUIRE(strncmp(buffer, text, strlen(buffer)) == 0);
    /* A value never becomes a way to another folder. */
    if (text_expand(buffer, size, "%j", "j", (const char *const[]){text}))
        REQUIRE(!strchr(buffer, '/') && strcmp(buffer, "..") != 0);
    if (text_expand(buffer, size, text, "jh", (const char *const[]){"12", "node"}))
        REQUIRE(strlen(buffer) < size);
}
