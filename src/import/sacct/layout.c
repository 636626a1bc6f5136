/* How a table is laid out, as its header shows, and cutting its lines into cells. */
#include "import/sacct/layout.h"

#include <string.h>

enum {
    LONGEST_HEADER = 16 * 1024
};

static const char *find_delimiter(const struct sacct_layout *layout, const char *at,
                                  const char *end)
{
    size_t length = (size_t)(end - at);
    const char *found = layout->delimiter_length == 1
                            ? memchr(at, layout->delimiter[0], length)
                            : memmem(at, length, layout->delimiter, layout->delimiter_length);
    return found ? found : end;
}

/* The quote that closes the one at `at`, or NULL. */
static const char *closing_quote(const char *at, const char *end)
{
    for (at++; (at = memchr(at, '"', (size_t)(end - at))); at += 2) {
        if (at + 1 == end || at[1] != '"')
            return at;
    }
    return NULL;
}

static struct span unquote(const char *open, const char *close, char **room)
{
    char *start = *room;
    for (const char *at = open + 1; at < close; at += 1 + (*at == '"'))
        *(*room)++ = *at;
    return (struct span){start, (size_t)(*room - start)};
}

/* Takes a quoted cell and returns where it ends, or NULL if the quotes are part of the text. */
static const char *take_quoted(const struct sacct_layout *layout, const char *open, const char *end,
                               struct sacct_cells *cells, char **room)
{
    const char *close = closing_quote(open, end);
    if (!close) {
        cells->has_open_quote = layout->is_quoted;
        return NULL;
    }
    const char *next = close + 1;
    while (layout->is_spaced && next < end && *next == ' ')
        next++;
    if (find_delimiter(layout, next, end) != next)
        return NULL;
    size_t length = (size_t)(close - open - 1);
    if (!layout->is_quoted && find_delimiter(layout, open, close) == close &&
        !memchr(open + 1, '"', length) && !memchr(open + 1, '\n', length))
        return NULL;
    cells->cells[cells->count] = unquote(open, close, room);
    return next;
}

static void split_into(const struct sacct_layout *layout, struct span line,
                       struct sacct_cells *cells, char *room)
{
    const char *end = line.start + line.length;
    cells->has_open_quote = false;
    cells->count = 0;
    for (const char *at = line.start;; at += layout->delimiter_length) {
        while (layout->is_spaced && at < end && *at == ' ')
            at++;
        const char *next =
            at < end && *at == '"' ? take_quoted(layout, at, end, cells, &room) : NULL;
        bool is_last = cells->count == SACCT_MOST_CELLS - 1;
        cells->was_quoted[cells->count] = next != NULL;
        if (!next) {
            next = is_last ? end : find_delimiter(layout, at, end);
            cells->cells[cells->count] = (struct span){at, (size_t)(next - at)};
        }
        cells->count++;
        if (next == end || is_last)
            return;
        at = next;
    }
}

void sacct_split(const struct sacct_layout *layout, struct span line, struct sacct_cells *cells)
{
    while (layout->padding && line.length && line.start[line.length - 1] == layout->padding)
        line.length--;
    split_into(layout, line, cells, cells->unquoted);
    /* A spreadsheet that took the whole line for one cell may have quoted it so. */
    if (cells->count == 1 && cells->was_quoted[0] && layout->count != 1)
        split_into(layout, cells->cells[0], cells, cells->unquoted + SACCT_LONGEST_LINE);
}

bool sacct_may_hold_delimiter(const struct sacct_layout *layout, size_t column)
{
    enum sacct_content content =
        layout->columns[column] ? layout->columns[column]->content : HOLDS_NO_DELIMITER;
    bool is_punctuation = layout->delimiter_length == 1 && strchr(",: ", layout->delimiter[0]);
    return content == HOLDS_ANYTHING || (content == HOLDS_PUNCTUATION && is_punctuation);
}

/* Reads the header with a guess at its delimiter, and returns how many names that makes known. */
static size_t try_delimiter(struct sacct_layout *layout, struct span delimiter, struct span line,
                            struct sacct_cells *cells)
{
    *layout = (struct sacct_layout){.delimiter_length = delimiter.length, .is_quoted = true};
    if (!delimiter.length || !span_copy(layout->delimiter, sizeof layout->delimiter, delimiter))
        return 0;
    char last = line.start[line.length - 1];
    if ((last == ',' || last == ';' || last == ' ') &&
        !memchr(delimiter.start, last, delimiter.length))
        layout->padding = last;
    layout->is_spaced = !memchr(delimiter.start, ' ', delimiter.length) &&
                        (memmem(line.start, line.length, (char[]){delimiter.start[0], ' '}, 2) ||
                         memmem(line.start, line.length, (char[]){' ', delimiter.start[0]}, 2));
    sacct_split(layout, line, cells);
    bool quotes_names = cells->was_quoted[cells->count > 1];
    layout->is_quoted = quotes_names || (delimiter.length == 1 && strchr(",;\t", *delimiter.start));
    layout->count = MIN(cells->count, SACCT_MOST_COLUMNS);

    size_t known = 0;
    const struct sacct_column *id = sacct_column_find(span_of("JobID"));
    size_t id_column = SIZE_MAX;
    size_t raw_id_column = SIZE_MAX;
    for (size_t i = 0; i < layout->count; i++) {
        const struct sacct_column *column = sacct_column_find(cells->cells[i]);
        layout->columns[i] = column;
        known += column != NULL;
        if (span_trim(cells->cells[i]).length)
            layout->named_count = i + 1;
        if (column == id)
            id_column = i;
        else if (column && column->kind == &sacct_raw_id_kind)
            raw_id_column = i;
    }
    layout->id_column = id_column != SIZE_MAX ? id_column : raw_id_column;
    layout->has_only_raw_id = id_column == SIZE_MAX;
    if (layout->id_column == SIZE_MAX)
        return 0;
    layout->columns[layout->id_column] = id;
    return known;
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static size_t known_name_length(struct span text)
{
    size_t length = 0;
    while (length < text.length && length < 16 && is_letter(text.start[length]))
        length++;
    while (length && !sacct_column_find((struct span){text.start, length}))
        length--;
    return length;
}

/* What follows the first name, up to the next letter or up to the next known name. */
static struct span guess_delimiter(struct span line, bool may_hold_letters)
{
    size_t start = may_hold_letters ? known_name_length(line) : line.start[0] == '"';
    while (!may_hold_letters && start < line.length && is_letter(line.start[start]))
        start++;
    start += start < line.length && line.start[start] == '"';
    size_t end = start;
    for (; end < line.length && end - start < 16 && line.start[end] != '"'; end++) {
        struct span rest = {line.start + end, line.length - end};
        if (may_hold_letters ? known_name_length(rest) > 0 : is_letter(line.start[end]))
            break;
    }
    return (struct span){line.start + start, end - start};
}

bool sacct_layout_read(struct sacct_layout *layout, struct span line, struct sacct_cells *cells)
{
    if (!line.length || line.length > LONGEST_HEADER || memchr(line.start, '\0', line.length))
        return false;
    struct span guess = guess_delimiter(line, false);
    const struct span candidates[] = {
        span_trim(guess),
        span_of("|"),
        span_of("\t"),
        span_of(","),
        span_of(";"),
        guess,
        guess_delimiter(line, true),
    };
    size_t best = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(candidates); i++) {
        struct sacct_layout tried;
        size_t known = try_delimiter(&tried, candidates[i], line, cells);
        /* "Job ID" alone is a title, unless it is the whole line. */
        if (known > best && (known > 1 || tried.delimiter[0] != ' ')) {
            best = known;
            *layout = tried;
        }
    }
    return best > 0;
}
