/* Dates are worked out as if in UTC, where all days are equally long, and then read as local. */
#include "base/calendar.h"

#include <string.h>
#include <time.h>

/* The date's members may be out of their ranges. */
static int parse_midnight(struct tm date, int64_t *instant_ms)
{
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    struct label text = format_instant((int64_t)timegm(&date) * SECOND_MS);
    return parse_instant_ms((struct span){text.text, strcspn(text.text, "T")}, instant_ms);
}

static struct tm local_date(int64_t instant_ms)
{
    struct tm date = {0};
    localtime_r(&(time_t){instant_ms / SECOND_MS}, &date);
    return date;
}

static int days_since_monday(const struct tm *date)
{
    return (date->tm_wday + 6) % 7;
}

int64_t calendar_next_ms(enum calendar_unit unit, int64_t instant_ms)
{
    struct tm date = local_date(instant_ms);
    if (unit == CALENDAR_DAY || unit == CALENDAR_WEEK) {
        date.tm_mday += unit == CALENDAR_DAY ? 1 : 7 - days_since_monday(&date);
    } else {
        date.tm_mday = 1;
        date.tm_mon = unit == CALENDAR_MONTH ? date.tm_mon + 1 : 12;
    }
    int64_t next_ms;
    return parse_midnight(date, &next_ms) < 0 ? INT64_MAX : next_ms;
}

/* A year's first week is the one with the 4th of January. */
static bool parse_week(struct span text, int64_t *from_ms)
{
    struct label day;
    TEXT_FORMAT(day.text, "%.4s-01-04", text.start);
    if (parse_instant_ms(span_of(day.text), from_ms) < 0)
        return false;
    int week = 10 * (text.start[6] - '0') + (text.start[7] - '0');
    struct tm date = local_date(*from_ms);
    date.tm_mday += 7 * (week - 1) - days_since_monday(&date);
    /* This refuses what is no number, and a week that the year lacks. */
    return parse_midnight(date, from_ms) == 0 &&
           span_equals(text, format_local_instant(*from_ms, "%G-W%V").text);
}

bool calendar_parse_period(struct span text, int64_t *from_ms, int64_t *to_ms)
{
    /* Each is known by its length. */
    static const struct {
        const char *example, *rest_of_first_day;
    } forms[] = {
        [CALENDAR_DAY] = {"2026-11-30", ""},
        [CALENDAR_WEEK] = {"2026-W48"},
        [CALENDAR_MONTH] = {"2026-11", "-01"},
        [CALENDAR_YEAR] = {"2026", "-01-01"},
    };
    for (enum calendar_unit unit = 0; unit < ARRAY_LENGTH(forms); unit++) {
        struct label day;
        if (text.length != strlen(forms[unit].example))
            continue;
        if (unit != CALENDAR_WEEK)
            TEXT_FORMAT(day.text, "%.*s%s", (int)text.length, text.start,
                        forms[unit].rest_of_first_day);
        if (unit == CALENDAR_WEEK ? !parse_week(text, from_ms)
                                  : parse_instant_ms(span_of(day.text), from_ms) < 0)
            return false;
        *to_ms = calendar_next_ms(unit, *from_ms);
        return *to_ms != INT64_MAX;
    }
    return false;
}
