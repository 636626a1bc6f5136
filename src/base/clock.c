/* Clocks, and calendar time as text. */
#include "base/clock.h"

#include <errno.h>
#include <time.h>

static int64_t read_clock_us(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_realtime_ms(void)
{
    return read_clock_us(CLOCK_REALTIME) / 1000;
}

int64_t clock_uptime_ms(void)
{
    return read_clock_us(CLOCK_BOOTTIME) / 1000;
}

int64_t clock_own_cpu_us(void)
{
    return read_clock_us(CLOCK_PROCESS_CPUTIME_ID);
}

static struct label format_calendar(int64_t instant_ms, const char *format,
                                    struct tm *(*convert)(const time_t *, struct tm *))
{
    struct label label;
    struct tm calendar;
    time_t seconds = (time_t)(instant_ms / 1000);
    if (!is_known(instant_ms) || !convert(&seconds, &calendar) ||
        !strftime(label.text, sizeof label.text, format, &calendar))
        TEXT_COPY(label.text, "-");
    return label;
}

struct label format_instant(int64_t instant_ms)
{
    return format_calendar(instant_ms, "%Y-%m-%dT%H:%M:%SZ", gmtime_r);
}

struct label format_local_instant(int64_t instant_ms, const char *format)
{
    return format_calendar(instant_ms, format, localtime_r);
}

static bool take_field(struct span *rest, size_t digits, int64_t highest, int64_t *value)
{
    if (rest->length < digits || parse_count((struct span){rest->start, digits}, value) < 0)
        return false;
    *rest = (struct span){rest->start + digits, rest->length - digits};
    return *value <= highest;
}

/* Takes a date as days since 1970. */
static bool take_date(struct span *rest, int64_t *days)
{
    static const int month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int64_t year;
    int64_t month;
    int64_t day;
    if (!take_field(rest, 4, 9999, &year) || !span_skip_prefix(rest, "-") ||
        !take_field(rest, 2, 12, &month) || !span_skip_prefix(rest, "-") ||
        !take_field(rest, 2, 31, &day) || year < 1 || month < 1 || day < 1)
        return false;
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day > month_days[month - 1] + (month == 2 && leap))
        return false;
    int64_t past = year - 1;
    *days =
        past * 365 + past / 4 - past / 100 + past / 400 - 719162 + day - 1 + (month > 2 && leap);
    for (int64_t i = 0; i < month - 1; i++)
        *days += month_days[i];
    return true;
}

static bool take_time_of_day(struct span *rest, int64_t *time_ms)
{
    int64_t hour;
    int64_t minute;
    int64_t second = 0;
    if (!take_field(rest, 2, 23, &hour) || !span_skip_prefix(rest, ":") ||
        !take_field(rest, 2, 59, &minute) ||
        (span_skip_prefix(rest, ":") && !take_field(rest, 2, 60, &second)))
        return false;
    *time_ms = hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS;
    if (span_skip_prefix(rest, ".")) {
        int64_t digit;
        for (int64_t weight_ms = 100; take_field(rest, 1, 9, &digit); weight_ms /= 10)
            *time_ms += digit * weight_ms;
    }
    return true;
}

static bool parse_zone(struct span text, int64_t *offset_ms)
{
    int64_t hours = 0;
    int64_t minutes = 0;
    *offset_ms = 0;
    if (span_equals_ignoring_case(text, "Z") || span_equals(text, "UTC"))
        return true;
    bool west = span_skip_prefix(&text, "-");
    if ((!west && !span_skip_prefix(&text, "+")) || !take_field(&text, 2, 23, &hours))
        return false;
    if (span_skip_prefix(&text, ":") || text.length) {
        if (!take_field(&text, 2, 59, &minutes))
            return false;
    }
    *offset_ms = (hours * HOUR_MS + minutes * MINUTE_MS) * (west ? -1 : 1);
    return text.length == 0;
}

static int64_t local_offset_ms(int64_t instant_ms)
{
    struct tm calendar;
    time_t seconds = (time_t)(instant_ms / 1000);
    return localtime_r(&seconds, &calendar) ? calendar.tm_gmtoff * SECOND_MS : 0;
}

/* mktime() is slow, and which side of a clock change it picks depends on earlier calls. */
static int64_t local_to_instant_ms(int64_t local_ms)
{
    int64_t before_ms = local_offset_ms(local_ms - DAY_MS);
    if (local_offset_ms(local_ms - before_ms) == before_ms)
        return local_ms - before_ms;
    int64_t after_ms = local_offset_ms(local_ms + DAY_MS);
    bool skipped = local_offset_ms(local_ms - after_ms) != after_ms;
    return local_ms - (skipped ? before_ms : after_ms);
}

int parse_instant_ms(struct span text, int64_t *instant_ms)
{
    int64_t days;
    int64_t time_ms = 0;
    int64_t offset_ms;
    text = span_trim(text);
    if (!take_date(&text, &days))
        return -EINVAL;
    if (span_skip_prefix(&text, "T") || span_skip_prefix(&text, "t") ||
        span_skip_prefix(&text, " ")) {
        if (!take_time_of_day(&text, &time_ms))
            return -EINVAL;
    }
    int64_t clock_ms = days * DAY_MS + time_ms;
    if (!text.length)
        *instant_ms = local_to_instant_ms(clock_ms);
    else if (parse_zone(span_trim(text), &offset_ms))
        *instant_ms = clock_ms - offset_ms;
    else
        return -EINVAL;
    return 0;
}

int parse_instant_or_age_ms(struct span text, int64_t *instant_ms)
{
    int64_t age_ms;
    double bare_number;
    if (parse_instant_ms(text, instant_ms) == 0)
        return 0;
    /* 2026 or 20260131 is more likely a date than an age in seconds. */
    if (parse_decimal(text, &bare_number) == 0 || parse_duration_ms(text, &age_ms) < 0)
        return -EINVAL;
    *instant_ms = clock_realtime_ms() - age_ms;
    return 0;
}
