/* How a table is laid out, as its header shows, and cutting its lines into cells. */
#include "import/table/layout.h"

#include <string.h>

enum {
    LONGEST_HEADER = 16 * 1024
};

static const char *find_delimiter(const struct layout *layout, const char *at, const char *end)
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
static const char *take_quoted(const struct layout *layout, const char *open, const char *end,
                               struct cells *cells, char **room)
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

static void split_into(const struct layout *layout, struct span line, struct cells *cells,
                       char *room)
{
    const char *end = line.start + line.length;
    cells->has_open_quote = false;
    cells->count = 0;
    for (const char *at = line.start;; at += layout->delimiter_length) {
        while (layout->is_spaced && at < end && *at == ' ')
            at++;
        const char *next =
            at < end && *at == '"' ? take_quoted(layout, at, end, cells, &room) : NULL;
        bool is_last = cells->count == TABLE_MOST_CELLS - 1;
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

/* A line that does not fit the widths ends at the last cell that does. */
static void split_by_widths(const struct layout *layout, struct span line, struct cells *cells)
{
    cells->has_open_quote = false;
    cells->count = 0;
    for (size_t at = 0; cells->count < layout->count;) {
        size_t end = MIN(at + layout->widths[cells->count], line.length);
        cells->was_quoted[cells->count] = false;
        cells->cells[cells->count] = span_trim((struct span){line.start + at, end - at});
        if (end < line.length && line.start[end] != ' ') {
            cells->count += !cells->count;
            return;
        }
        cells->count++;
        at = MIN(end + 1, line.length);
    }
}

void layout_split(const struct layout *layout, struct span line, struct cells *cells)
{
    if (!layout->delimiter_length) {
        split_by_widths(layout, line, cells);
        return;
    }
    while (layout->padding && line.length && line.start[line.length - 1] == layout->padding)
        line.length--;
    split_into(layout, line, cells, cells->unquoted);
    /* A spreadsheet that took the whole line for one cell may have quoted it so. */
    if (cells->count == 1 && cells->was_quoted[0] && layout->count != 1)
        split_into(layout, cells->cells[0], cells, cells->unquoted + LONGEST_INPUT_LINE);
}

bool layout_may_hold_delimiter(const struct layout *layout, size_t column)
{
    enum cell_content content =
        layout->columns[column] ? layout->columns[column]->content : HOLDS_NO_DELIMITER;
    bool is_punctuation = layout->delimiter_length == 1 && strchr(",: ", layout->delimiter[0]);
    return content == HOLDS_ANYTHING || (content == HOLDS_PUNCTUATION && is_punctuation);
}

bool layout_rejoin(const struct layout *layout, const struct cells *cells, struct span joined[])
{
    size_t filled = cells->count;
    while (filled && !span_trim(cells->cells[filled - 1]).length)
        filled--;
    size_t surplus = filled <= layout->count ? 0 : cells->count - layout->count;
    size_t places = 0;
    for (size_t column = 0, cell = 0; column < layout->count; column++, cell++) {
        joined[column] = cells->cells[cell];
        if (!surplus || !layout_may_hold_delimiter(layout, column))
            continue;
        if (++places > 1 || cells->was_quoted[cell] || cells->was_quoted[cell + surplus])
            return false;
        cell += surplus;
        const char *end = cells->cells[cell].start + cells->cells[cell].length;
        joined[column].length = (size_t)(end - joined[column].start);
    }
    return !surplus || places == 1;
}

/* Takes the cells for names. Returns how many are known, or 0 if none is a key. */
static size_t name_columns(struct layout *layout, const struct table_format *format,
                           const struct cells *cells)
{
    const struct table_column *key = NULL;
    size_t known = 0;
    layout->count = MIN(cells->count, TABLE_MOST_COLUMNS);
    for (size_t i = 0; i < layout->count; i++) {
        const struct table_column *column = table_column_find(format, cells->cells[i]);
        layout->columns[i] = column;
        known += column != NULL;
        if (span_trim(cells->cells[i]).length)
            layout->named_count = i + 1;
        if (column && column->is_key && (!key || column <= key)) {
            key = column;
            layout->key_column = i;
        }
    }
    return key ? known : 0;
}

/* Reads the header with a guess at its delimiter, and returns how many names that makes known. */
static size_t try_delimiter(struct layout *layout, const struct table_format *format,
                            struct span delimiter, struct span line, struct cells *cells)
{
    *layout = (struct layout){.delimiter_length = delimiter.length, .is_quoted = true};
    if (!delimiter.length || !span_copy(layout->delimiter, sizeof layout->delimiter, delimiter))
        return 0;
    char last = line.start[line.length - 1];
    if ((last == ',' || last == ';' || last == ' ') &&
        !memchr(delimiter.start, last, delimiter.length))
        layout->padding = last;
    layout->is_spaced = !memchr(delimiter.start, ' ', delimiter.length) &&
                        (memmem(line.start, line.length, (char[]){delimiter.start[0], ' '}, 2) ||
                         memmem(line.start, line.length, (char[]){' ', delimiter.start[0]}, 2));
    layout_split(layout, line, cells);
    bool quotes_names = cells->was_quoted[cells->count > 1];
    layout->is_quoted = quotes_names || (delimiter.length == 1 && strchr(",;\t", *delimiter.start));
    return name_columns(layout, format, cells);
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static size_t known_name_length(const struct table_format *format, struct span text)
{
    size_t length = 0;
    while (length < text.length && length < 16 && is_letter(text.start[length]))
        length++;
    while (length && !table_column_find(format, (struct span){text.start, length}))
        length--;
    return length;
}

/* What follows the first name, up to the next letter or up to the next known name. */
static struct span guess_delimiter(const struct table_format *format, struct span line,
                                   bool may_hold_letters)
{
    size_t start = may_hold_letters ? known_name_length(format, line) : line.start[0] == '"';
    while (!may_hold_letters && start < line.length && is_letter(line.start[start]))
        start++;
    start += start < line.length && line.start[start] == '"';
    size_t end = start;
    for (; end < line.length && end - start < 16 && line.start[end] != '"'; end++) {
        struct span rest = {line.start + end, line.length - end};
        if (may_hold_letters ? known_name_length(format, rest) > 0 : is_letter(line.start[end]))
            break;
    }
    return (struct span){line.start + start, end - start};
}

bool layout_from_header(struct layout *layout, const struct table_format *format, struct span line,
                        struct cells *cells)
{
    if (!line.length || line.length > LONGEST_HEADER || memchr(line.start, '\0', line.length))
        return false;
    struct span guess = guess_delimiter(format, line, false);
    const struct span candidates[] = {
        span_trim(guess),
        span_of("|"),
        span_of("\t"),
        span_of(","),
        span_of(";"),
        guess,
        guess_delimiter(format, line, true),
    };
    size_t best = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(candidates); i++) {
        struct layout tried;
        size_t known = try_delimiter(&tried, format, candidates[i], line, cells);
        /* "Job ID" alone is a title, unless it is the whole line. */
        if (known > best && (known > 1 || tried.delimiter[0] != ' ')) {
            best = known;
            *layout = tried;
        }
    }
    return best > 0;
}

bool layout_from_rule(struct layout *layout, const struct table_format *format, struct span header,
                      struct span rule, struct cells *cells)
{
    for (size_t i = 0; i < rule.length; i++) {
        if (rule.start[i] != '-' && rule.start[i] != ' ')
            return false;
    }
    if (rule.length < 3 || rule.start[0] != '-')
        return false;
    struct layout tried = {0};
    struct span dashes;
    rule = span_trim(rule);
    while (tried.count < TABLE_MOST_COLUMNS && span_split(&rule, ' ', &dashes))
        tried.widths[tried.count++] = MAX(dashes.length, 1);
    split_by_widths(&tried, header, cells);
    if (cells->count < tried.count || !name_columns(&tried, format, cells))
        return false;
    *layout = tried;
    return true;
}

bool layout_from_names(struct layout *layout, const struct table_format *format, const char *names,
                       struct span line, struct cells *cells)
{
    struct layout tried = {.delimiter_length = 1};
    struct span rest = span_of(names);
    struct span name;
    /* sacct's --format may give a width, as in JobName%30. */
    for (cells->count = 0; cells->count < TABLE_MOST_COLUMNS && span_split(&rest, ',', &name);) {
        const char *width = name.length ? memchr(name.start + 1, '%', name.length - 1) : NULL;
        cells->cells[cells->count++] =
            (struct span){name.start, width ? (size_t)(width - name.start) : name.length};
    }
    if (!name_columns(&tried, format, cells))
        return false;
    for (const char *delimiter = format->header ? ":" : "|\t;,"; *delimiter; delimiter++) {
        tried.delimiter[0] = *delimiter;
        tried.is_quoted = !strchr("|:", *delimiter);
        layout_split(&tried, line, cells);
        if (cells->count >= tried.named_count) {
            /* sacct --parsable ends each line with a delimiter. */
            tried.count += tried.count < TABLE_MOST_COLUMNS && cells->count > tried.count &&
                           !cells->cells[cells->count - 1].length;
            *layout = tried;
            return true;
        }
    }
    return false;
}
