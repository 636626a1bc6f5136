/* Strict parsers for quantities, and their spelling for people. */
#include "base/number.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

struct unit {
    const char *name;
    int64_t factor;
};

/* A decimal number kept exact: whole + numerator / denominator. */
struct decimal {
    int64_t whole, numerator, denominator;
};

int64_t add_known(int64_t a, int64_t b)
{
    int64_t sum;
    if (!is_known(a) || !is_known(b))
        return MAX(a, b);
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool is_space(char c)
{
    return c == ' ';
}

static struct span take_while(struct span *rest, bool (*wanted)(char))
{
    struct span taken = {rest->start, 0};
    while (taken.length < rest->length && wanted(rest->start[taken.length]))
        taken.length++;
    if (taken.length)
        *rest = (struct span){rest->start + taken.length, rest->length - taken.length};
    return taken;
}

int parse_count(struct span text, int64_t *count)
{
    int64_t value = 0;
    bool overflowed = false;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.start[i]))
            return -EINVAL;
        overflowed |= __builtin_mul_overflow(value, 10, &value);
        overflowed |= __builtin_add_overflow(value, text.start[i] - '0', &value);
    }
    if (!text.length)
        return -EINVAL;
    if (overflowed)
        return -ERANGE;
    *count = value;
    return 0;
}

static int take_decimal(struct span *rest, struct decimal *number)
{
    struct span whole = take_while(rest, is_digit);
    struct span fraction = {0};
    if (span_skip_prefix(rest, "."))
        fraction = take_while(rest, is_digit);
    if (!whole.length && !fraction.length)
        return -EINVAL;
    *number = (struct decimal){.denominator = 1};
    for (size_t i = 0; i < fraction.length && i < 15; i++) {
        number->numerator = number->numerator * 10 + (fraction.start[i] - '0');
        number->denominator *= 10;
    }
    return whole.length ? parse_count(whole, &number->whole) : 0;
}

int parse_decimal(struct span text, double *value)
{
    struct decimal number;
    int result = take_decimal(&text, &number);
    if (result < 0 || text.length)
        return result < 0 ? result : -EINVAL;
    *value = (double)number.whole + (double)number.numerator / (double)number.denominator;
    return 0;
}

/* Takes a number and the unit after it, and adds their product to *total. */
static int take_quantity(struct span *rest, const struct unit *units, int64_t *total)
{
    struct decimal number;
    int result = take_decimal(rest, &number);
    if (result < 0)
        return result;
    take_while(rest, is_space);
    struct span name = take_while(rest, is_letter);
    take_while(rest, is_space);
    while (units->name && !span_equals_ignoring_case(name, units->name))
        units++;
    if (!units->name)
        return -EINVAL;
    double fraction = (double)number.numerator / (double)number.denominator;
    int64_t product;
    if (__builtin_mul_overflow(number.whole, units->factor, &product) ||
        __builtin_add_overflow(product, (int64_t)(fraction * (double)units->factor + 0.5),
                               &product) ||
        __builtin_add_overflow(*total, product, total))
        return -ERANGE;
    return 0;
}

static int sum_quantities(struct span text, const struct unit *units, int64_t *total)
{
    int result = 0;
    while (text.length && result == 0)
        result = take_quantity(&text, units, total);
    return result;
}

/* `text` follows the P. Months and years have no fixed length, so they are refused. */
static int parse_iso_duration(struct span text, int64_t *total_ms)
{
    static const struct unit date_units[] = {{"W", 7 * DAY_MS}, {"D", DAY_MS}, {0}};
    static const struct unit time_units[] = {{"H", HOUR_MS}, {"M", MINUTE_MS}, {"S", 1000}, {0}};
    struct span date = {text.start, 0};
    while (date.length < text.length && (text.start[date.length] | 0x20) != 't')
        date.length++;
    if (!text.length || date.length + 1 == text.length)
        return -EINVAL;
    int result = sum_quantities(date, date_units, total_ms);
    if (result < 0 || date.length == text.length)
        return result;
    struct span time = {text.start + date.length + 1, text.length - date.length - 1};
    return sum_quantities(time, time_units, total_ms);
}

int parse_duration_ms(struct span text, int64_t *duration_ms)
{
    static const struct unit bare_seconds[] = {{"", 1000}, {0}};
    static const struct unit units[] = {
        {"ms", 1},
        {"msec", 1},
        {"s", 1000},
        {"sec", 1000},
        {"secs", 1000},
        {"second", 1000},
        {"seconds", 1000},
        {"m", MINUTE_MS},
        {"min", MINUTE_MS},
        {"mins", MINUTE_MS},
        {"minute", MINUTE_MS},
        {"minutes", MINUTE_MS},
        {"h", HOUR_MS},
        {"hr", HOUR_MS},
        {"hour", HOUR_MS},
        {"hours", HOUR_MS},
        {"d", DAY_MS},
        {"day", DAY_MS},
        {"days", DAY_MS},
        {"w", 7 * DAY_MS},
        {"week", 7 * DAY_MS},
        {"weeks", 7 * DAY_MS},
        {0},
    };
    text = span_trim(text);
    int64_t total_ms = 0;
    int result;
    if (!text.length) {
        result = -EINVAL;
    } else if (span_skip_prefix(&text, "P") || span_skip_prefix(&text, "p")) {
        result = parse_iso_duration(text, &total_ms);
    } else if (is_letter(text.start[text.length - 1])) {
        result = sum_quantities(text, units, &total_ms);
    } else {
        result = take_quantity(&text, bare_seconds, &total_ms);
        if (result == 0 && text.length)
            result = -EINVAL;
    }
    if (result == 0)
        *duration_ms = total_ms;
    return result;
}

int parse_size_bytes(struct span text, int64_t *size_bytes)
{
    static const struct unit units[] = {
        {"", 1},
        {"B", 1},
        {"K", KIB},
        {"KB", KIB},
        {"KiB", KIB},
        {"Ki", KIB},
        {"M", MIB},
        {"MB", MIB},
        {"MiB", MIB},
        {"Mi", MIB},
        {"G", GIB},
        {"GB", GIB},
        {"GiB", GIB},
        {"Gi", GIB},
        {"T", KIB * GIB},
        {"TB", KIB * GIB},
        {"TiB", KIB * GIB},
        {"Ti", KIB * GIB},
        {"P", MIB * GIB},
        {"PB", MIB * GIB},
        {"PiB", MIB * GIB},
        {0},
    };
    text = span_trim(text);
    int64_t total = 0;
    int result = take_quantity(&text, units, &total);
    if (result < 0 || text.length)
        return result < 0 ? result : -EINVAL;
    *size_bytes = total;
    return 0;
}

struct label format_bytes(int64_t bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct label label = {"-"};
    if (!is_known(bytes))
        return label;
    double size = (double)(bytes < 0 ? -bytes : bytes);
    size_t unit = 0;
    for (; size >= 1023.5; unit++)
        size /= 1024;
    int tenths = (int)(size * 10 + 0.5);
    const char *sign = bytes < 0 ? "-" : "";
    if (unit > 0 && tenths < 100)
        TEXT_FORMAT(label.text, "%s%d.%d %s", sign, tenths / 10, tenths % 10, names[unit]);
    else
        TEXT_FORMAT(label.text, "%s%d %s", sign, (int)(size + 0.5), names[unit]);
    return label;
}

struct label format_duration(int64_t duration_ms)
{
    struct label label = {"-"};
    if (!is_known(duration_ms))
        return label;
    const char *sign = duration_ms < 0 ? "-" : "";
    uint64_t ms = (uint64_t)(duration_ms < 0 ? -duration_ms : duration_ms);
    uint64_t tenths = (ms + 50) / 100;
    uint64_t seconds = (ms + 500) / 1000;
    uint64_t minutes = (seconds + 30) / 60;
    uint64_t hours = (minutes + 30) / 60;
    if (ms > 0 && ms < 1000)
        TEXT_FORMAT(label.text, "%s%" PRIu64 "ms", sign, ms);
    else if (ms > 0 && tenths < 100)
        TEXT_FORMAT(label.text, "%s%" PRIu64 ".%" PRIu64 "s", sign, tenths / 10, tenths % 10);
    else if (seconds < 60)
        TEXT_FORMAT(label.text, "%s%" PRIu64 "s", sign, seconds);
    else if (seconds < 3600)
        TEXT_FORMAT(label.text, "%s%" PRIu64 "m%02" PRIu64 "s", sign, seconds / 60, seconds % 60);
    else if (minutes < 1440)
        TEXT_FORMAT(label.text, "%s%" PRIu64 "h%02" PRIu64 "m", sign, minutes / 60, minutes % 60);
    else
        TEXT_FORMAT(label.text, "%s%" PRIu64 "d%02" PRIu64 "h", sign, hours / 24, hours % 24);
    return label;
}

struct label format_percent(double ratio)
{
    struct label label = {"-"};
    if (ratio > 0 && ratio < 0.005)
        TEXT_COPY(label.text, "<1%");
    else if (!isnan(ratio))
        TEXT_FORMAT(label.text, "%.0f%%", ratio * 100);
    return label;
}
