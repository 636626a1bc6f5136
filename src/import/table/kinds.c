/* The kinds of cell that several histories have. What a spreadsheet has garbled is an error. */
#include "import/table/kinds.h"

#include <math.h>
#include <string.h>

#include "import/possible.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

int parse_whole(struct span text, int64_t highest, int64_t *value)
{
    if (text.length > 2 && memcmp(text.start + text.length - 2, ".0", 2) == 0)
        text.length -= 2;
    int result = parse_count(text, value);
    return result == 0 && *value > highest ? -ERANGE : result;
}

/* Drops an ending such as E+02, and returns the factor that it stands for. */
static double take_exponent(struct span *text)
{
    const size_t length = strlen("E+02");
    int64_t power;
    if (text->length <= length)
        return 1;
    const char *end = text->start + text->length - length;
    if ((end[0] | 0x20) != 'e' || (end[1] != '+' && end[1] != '-') ||
        parse_count((struct span){end + 2, 2}, &power) < 0)
        return 1;
    text->length -= length;
    return pow(10, (double)(end[1] == '-' ? -power : power));
}

int parse_scaled(struct span text, int64_t factor, int64_t *value)
{
    char pointed[32];
    double number;
    const char *comma = memchr(text.start, ',', text.length);
    if (comma && text.start + text.length - comma != 4 &&
        span_copy(pointed, sizeof pointed, text)) {
        pointed[comma - text.start] = '.';
        text.start = pointed;
    }
    double scale = (double)factor * take_exponent(&text);
    if (parse_decimal(text, &number) < 0 || number * scale > (double)HIGHEST_BYTES)
        return -EINVAL;
    *value = llround(number * scale);
    return 0;
}

int parse_size(struct span text, int64_t bare_unit, int64_t *bytes)
{
    if (!text.length || !is_digit(text.start[0]))
        return -EINVAL;
    char last = text.start[text.length - 1];
    if (is_digit(last)) {
        int result = parse_whole(text, bare_unit > 1 ? 64 * MIB : HIGHEST_BYTES, bytes);
        if (result == 0)
            *bytes *= bare_unit;
        return result;
    }
    /* The usual form is worth a quick way. */
    if (last == 'K' &&
        parse_whole((struct span){text.start, text.length - 1}, HIGHEST_BYTES / KIB, bytes) == 0) {
        *bytes *= KIB;
        return 0;
    }
    return parse_size_bytes(text, bytes) == 0 && *bytes <= HIGHEST_BYTES ? 0 : -EINVAL;
}

int parse_number(struct span text, int64_t *count)
{
    int result = parse_size(text, 1, count);
    bool is_count = result == 0 && *count <= HIGHEST_COUNT &&
                    (text.start[text.length - 1] <= '9' || text.start[text.length - 1] == 'K');
    return is_count ? 0 : -EINVAL;
}

static int read_text(const struct table_cell *cell)
{
    if (memchr(cell->text.start, '\0', cell->text.length))
        return -EINVAL;
    cell->texts[cell->target] = cell->text;
    return 0;
}

static int read_count(const struct table_cell *cell)
{
    int64_t count = 0;
    int result = parse_number(cell->text, &count);
    return cell_store(cell, result, count);
}

/* Schedulers write 0 for a moment that never came. */
static int read_instant(const struct table_cell *cell)
{
    int64_t instant_ms = 0;
    if (span_equals(cell->text, "0"))
        return 0;
    int result = parse_history_instant(cell->text, cell->midnights, &instant_ms);
    return cell_store(cell, result, instant_ms);
}

static int read_clock_duration(const struct table_cell *cell)
{
    int64_t duration_ms = 0;
    int result = parse_clock_duration(cell->text, &duration_ms);
    return cell_store(cell, result, duration_ms);
}

/* Grid Engine puts an s after it. */
static int read_seconds(const struct table_cell *cell)
{
    struct span text = cell->text;
    int64_t duration_ms = 0;
    text.length -= text.start[text.length - 1] == 's';
    int result = parse_scaled(text, SECOND_MS, &duration_ms);
    return cell_store(cell, duration_ms > HIGHEST_BYTES / 1024 ? -ERANGE : result, duration_ms);
}

static int store_memory(const struct table_cell *cell, int result, int64_t bytes)
{
    return cell_store(cell, memory_is_possible(bytes) ? result : -ERANGE, bytes);
}

static int read_bytes(const struct table_cell *cell)
{
    int64_t bytes = 0;
    int result = parse_size(cell->text, 1, &bytes);
    return store_memory(cell, result, bytes);
}

static int read_total_bytes(const struct table_cell *cell)
{
    int64_t bytes = 0;
    int result = parse_size(cell->text, 1, &bytes);
    return cell_store(cell, result, bytes);
}

static int read_units_of(const struct table_cell *cell, int64_t unit_bytes)
{
    int64_t bytes = 0;
    int result = parse_scaled(cell->text, unit_bytes, &bytes);
    return store_memory(cell, result, bytes);
}

static int read_kibibytes(const struct table_cell *cell)
{
    return read_units_of(cell, KIB);
}

static int read_mebibytes(const struct table_cell *cell)
{
    return read_units_of(cell, MIB);
}

const struct cell_kind text_kind = {read_text, "text", true};
const struct cell_kind count_kind = {read_count, "a whole number"};
const struct cell_kind instant_kind = {read_instant, "a time such as 2026-01-31T08:00:00"};
const struct cell_kind clock_duration_kind = {read_clock_duration, "a duration such as 1-02:03:04"};
const struct cell_kind seconds_kind = {read_seconds, "a number of seconds"};
const struct cell_kind bytes_kind = {read_bytes, "a possible size, such as 6044K"};
const struct cell_kind total_bytes_kind = {read_total_bytes, "a size such as 6044K"};
const struct cell_kind kibibytes_kind = {read_kibibytes, "a possible number of KiB"};
const struct cell_kind mebibytes_kind = {read_mebibytes, "a possible number of MiB"};
