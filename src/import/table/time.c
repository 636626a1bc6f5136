/* Histories' spellings of times. */
#include "import/table/time.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"

enum {
    DATE_LENGTH = 10,     /* 2026-01-31 */
    STANDARD_LENGTH = 19, /* 2026-01-31T08:00:00 */
};

struct cursor {
    const char *at, *end;
};

/* Takes up to `most` digits, and returns how many there were. */
static int take_digits(struct cursor *cursor, int most, int64_t *value)
{
    int count = 0;
    *value = 0;
    for (; count < most && cursor->at < cursor->end; count++, cursor->at++) {
        if (*cursor->at < '0' || *cursor->at > '9')
            break;
        *value = *value * 10 + (*cursor->at - '0');
    }
    return count;
}

static bool take(struct cursor *cursor, char wanted)
{
    bool found = cursor->at < cursor->end && *cursor->at == wanted;
    cursor->at += found;
    return found;
}

/* Takes :MM or :SS and shifts it into `total`. */
static bool take_sixtieths(struct cursor *cursor, int64_t *total)
{
    int64_t value;
    if (!take(cursor, ':') || take_digits(cursor, 2, &value) != 2 || value > 59)
        return false;
    *total = *total * 60 + value;
    return true;
}

int parse_clock_duration(struct span text, int64_t *duration_ms)
{
    struct cursor cursor = {text.start, text.start + text.length};
    int64_t total;
    int64_t hours;
    if (text.length == 1 && text.start[0] == '0') {
        *duration_ms = 0;
        return 0;
    }
    if (!take_digits(&cursor, 7, &total))
        return -EINVAL;
    bool has_days = take(&cursor, '-');
    if (has_days && (!take_digits(&cursor, 2, &hours) || hours > 23))
        return -EINVAL;
    if (has_days)
        total = total * 24 + hours;
    if (!take_sixtieths(&cursor, &total))
        return -EINVAL;
    bool has_hours = has_days || (cursor.at < cursor.end && *cursor.at == ':');
    if (has_hours && !take_sixtieths(&cursor, &total))
        return -EINVAL;

    int64_t fraction = 0;
    int digits = take(&cursor, '.') || take(&cursor, ',') ? take_digits(&cursor, 3, &fraction) : 3;
    int64_t finer;
    take_digits(&cursor, 6, &finer);
    if (!digits || cursor.at != cursor.end)
        return -EINVAL;
    *duration_ms = total * SECOND_MS + fraction * (digits == 1 ? 100 : digits == 2 ? 10 : 1);
    return digits < 3 ? CELL_ROUNDED : 0;
}

static int64_t look_up_midnight(const char *date)
{
    char last_second[STANDARD_LENGTH + 1];
    int64_t first_ms;
    int64_t last_ms;
    TEXT_FORMAT(last_second, "%.*sT23:59:59", DATE_LENGTH, date);
    bool is_plain = parse_instant_ms((struct span){date, DATE_LENGTH}, &first_ms) == 0 &&
                    parse_instant_ms(span_of(last_second), &last_ms) == 0 &&
                    last_ms - first_ms == DAY_MS - SECOND_MS;
    return is_plain ? first_ms : UNKNOWN;
}

static bool parse_standard(struct span text, struct midnights *midnights, int64_t *instant_ms)
{
    if (text.length < STANDARD_LENGTH || text.start[4] != '-' ||
        (text.start[DATE_LENGTH] != 'T' && text.start[DATE_LENGTH] != ' '))
        return false;
    struct cursor cursor = {text.start + DATE_LENGTH + 1, text.start + text.length};
    int64_t seconds;
    if (take_digits(&cursor, 2, &seconds) != 2 || seconds > 23 ||
        !take_sixtieths(&cursor, &seconds) || !take_sixtieths(&cursor, &seconds))
        return false;
    int64_t milliseconds = 0;
    if ((take(&cursor, '.') && take_digits(&cursor, 3, &milliseconds) != 3) ||
        cursor.at != cursor.end)
        return false;
    const unsigned char *date = (const unsigned char *)text.start;
    size_t slot = date[3] * 372U + (date[5] * 10U + date[6]) * 31U + date[8] * 10U + date[9];
    struct midnight *day = &midnights->days[slot % MIDNIGHTS_KEPT];
    if (memcmp(day->date, text.start, DATE_LENGTH) != 0) {
        memcpy(day->date, text.start, DATE_LENGTH);
        day->instant_ms = look_up_midnight(text.start);
    }
    if (is_known(day->instant_ms))
        *instant_ms = day->instant_ms + seconds * SECOND_MS + milliseconds;
    return is_known(day->instant_ms);
}

/* Takes 2026-01-31, 2026/1/31 or 31.01.2026. In 01/02/2026, day and month cannot be told apart. */
static bool take_date(struct cursor *cursor, int64_t parts[3])
{
    bool is_day_first = take_digits(cursor, 4, &parts[0]) <= 2;
    for (int i = 1; i < 3; i++) {
        bool separated =
            take(cursor, '.') || (!is_day_first && (take(cursor, '-') || take(cursor, '/')));
        if (!separated || !take_digits(cursor, is_day_first && i == 2 ? 4 : 2, &parts[i]))
            return false;
    }
    if (is_day_first) {
        int64_t day = parts[0];
        parts[0] = parts[2];
        parts[2] = day;
    }
    return parts[0] >= 1970;
}

static int parse_other_format(struct span text, int64_t *instant_ms)
{
    struct cursor cursor = {text.start, text.start + text.length};
    int64_t parts[4];
    if (!take_date(&cursor, parts) || !(take(&cursor, 'T') || take(&cursor, ' ')) ||
        !take_digits(&cursor, 2, &parts[3]))
        return -EINVAL;
    char standard[64];
    int rest = (int)MIN(cursor.end - cursor.at, (ptrdiff_t)sizeof standard);
    if (memchr(text.start, '\0', text.length) ||
        !TEXT_FORMAT(standard, "%" PRId64 "-%02" PRId64 "-%02" PRId64 "T%02" PRId64 "%.*s",
                     parts[0], parts[1], parts[2], parts[3], rest, cursor.at) ||
        parse_instant_ms(span_of(standard), instant_ms) < 0)
        return -EINVAL;
    return rest > 3 && cursor.at[3] == ':' ? 0 : CELL_ROUNDED;
}

int parse_history_instant(struct span text, struct midnights *midnights, int64_t *instant_ms)
{
    int64_t count;
    if (parse_standard(text, midnights, instant_ms))
        return 0;
    if (text.length > 10 && memcmp(text.start + text.length - 2, ".0", 2) == 0 &&
        !memchr(text.start, ':', text.length))
        text.length -= 2;
    /* The length gives the unit. A spreadsheet's count of days is far shorter. */
    if ((text.length != 10 && text.length != 13 && text.length != 16) ||
        parse_count(text, &count) < 0)
        return parse_other_format(text, instant_ms);
    *instant_ms = text.length == 10 ? count * SECOND_MS : text.length == 13 ? count : count / 1000;
    return 0;
}

int64_t resolve_start(int64_t start_ms, int64_t elapsed_ms, int64_t end_ms)
{
    if (!is_known(start_ms) || !is_known(elapsed_ms) || end_ms != start_ms + HOUR_MS + elapsed_ms)
        return start_ms;
    bool reads_the_same = strcmp(format_local_instant(start_ms, "%T").text,
                                 format_local_instant(start_ms + HOUR_MS, "%T").text) == 0;
    return reads_the_same ? start_ms + HOUR_MS : start_ms;
}
