/* sacct's default output. It is held in memory and checked in full, so its size is limited. */
#include "import/sacct/fixed.h"

#include <inttypes.h>
#include <string.h>

#include "import/sacct/layout.h"

#define UNIT_SEPARATOR '\x1f'
#define MOST_BYTES SMALLER_TO_FUZZ(8 * MIB, 2 * KIB)

struct converter {
    size_t widths[SACCT_MOST_COLUMNS];
    size_t count;
    char *text; /* MOST_BYTES, of which only the used pages take memory */
    size_t length;
};

bool sacct_is_rule(struct span line)
{
    for (size_t i = 0; i < line.length; i++) {
        if (line.start[i] != '-' && line.start[i] != ' ')
            return false;
    }
    return line.length >= 3 && line.start[0] == '-';
}

static int add_line(struct converter *converter, struct span line, struct error *error)
{
    size_t needed = converter->length + line.length + converter->count + 1;
    if (needed > MOST_BYTES)
        return error_set(error, EFBIG, "fixed-width output may have 8 MiB at most");
    if (sacct_is_rule(line) || !span_trim(line).length)
        line.length = 0;
    for (size_t column = 0, at = 0; line.length && column < converter->count; column++) {
        size_t end = MIN(at + converter->widths[column], line.length);
        struct span cell = {line.start + at, end - at};
        if (cell.length == converter->widths[column] && cell.start[cell.length - 1] == '+')
            return error_set(error, EINVAL, "'%.*s' is cut off, as this is fixed-width output",
                             (int)MIN(cell.length, 40), cell.start);
        if (end < line.length && line.start[end] != ' ')
            return error_set(error, EINVAL, "the line does not fit the fixed-width columns");
        cell = span_trim(cell);
        if (column)
            converter->text[converter->length++] = UNIT_SEPARATOR;
        memcpy(converter->text + converter->length, cell.start, cell.length);
        converter->length += cell.length;
        at = MIN(end + 1, line.length);
    }
    converter->text[converter->length++] = '\n';
    return 0;
}

static int convert(struct converter *converter, struct span header, struct line_reader *lines,
                   struct error *error)
{
    int result = 0;
    for (int64_t number = 1; number <= lines->line_number && result == 0; number++)
        result =
            add_line(converter, number == lines->line_number - 1 ? header : span_of(""), error);
    struct span line;
    while (result == 0 && (result = line_reader_next(lines, &line)) != 0)
        result = result < 0 ? error_system(error, result, "cannot read the line")
                            : add_line(converter, line, error);
    return result;
}

ssize_t sacct_delimit(struct span header, struct span rule, struct line_reader *lines,
                      const char *name, char **text, struct error *error)
{
    struct converter converter = {.text = malloc(MOST_BYTES)};
    if (!converter.text)
        return error_no_memory(error);
    struct span dashes;
    rule = span_trim(rule);
    while (converter.count < SACCT_MOST_COLUMNS && span_split(&rule, ' ', &dashes))
        converter.widths[converter.count++] = MAX(dashes.length, 1);
    int result = convert(&converter, header, lines, error);
    *text = converter.text;
    if (result == 0)
        return (ssize_t)converter.length;
    struct error cause = *error;
    if (result == -EINVAL || result == -EFBIG)
        error_format(error, "%s; export it again with: " SACCT_COMMAND, cause.text);
    return error_wrap(error, result, "%s:%" PRId64, name, lines->line_number);
}
