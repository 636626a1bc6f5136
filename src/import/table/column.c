/* Finding a column by its name, and what all cells have in common. */
#include "import/table/column.h"

#include <ctype.h>

static bool is_filler(unsigned char byte)
{
    bool is_padding = byte == ' ' || byte == '\t' || byte == 0xc2 || byte == 0xa0;
    return is_padding || byte == '_' || byte == '-' || byte == '"' || byte == '\'';
}

static bool has_letters(const char *name, struct span letters)
{
    size_t matched = 0;
    for (; *name; name++) {
        if (*name != '_' &&
            (matched == letters.length || (*name | 0x20) != letters.start[matched++]))
            return false;
    }
    return matched == letters.length;
}

const struct table_column *table_column_find(const struct table_format *format, struct span name)
{
    char letters[40];
    size_t length = 0;
    for (size_t i = 0; i < name.length && length < sizeof letters; i++) {
        if (!is_filler((unsigned char)name.start[i]))
            letters[length++] = (char)tolower((unsigned char)name.start[i]);
    }
    for (const struct table_column *column = format->columns; column->name; column++) {
        if (has_letters(column->name, (struct span){letters, length}))
            return column;
    }
    return NULL;
}

bool cell_is_null(struct span text)
{
    static const char *const words[] = {
        "-",        "Unknown", "None", "UNLIMITED", "Partition_Limit",
        "INFINITE", "INVALID", "N/A",  "NA",        "NaN",
        "NaT",      "(null)",  "null", "undefined", "Partition Limit",
        "-/-"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (span_equals_ignoring_case(text, words[i]))
            return true;
    }
    return false;
}

void cell_report(struct problems *problems, int64_t line, const struct table_column *column,
                 struct span text, const char *outcome)
{
    problems_add(problems, line, "%s '%.*s' is not %s; %s", column->name, (int)MIN(text.length, 60),
                 text.start, column->kind->expected, outcome);
}
