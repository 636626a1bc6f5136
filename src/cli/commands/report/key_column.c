/* A key as a column of the output. */
#include "cli/commands/report/report.h"

int key_column_parse(struct key_column *column, struct span name, struct error *error)
{
    if (!span_copy(column->name, sizeof column->name, span_trim(name)))
        return error_set(error, EINVAL, "'%.40s...' is too long", column->name);
    int result = job_key_parse(column->name, &column->key, error);
    if (result < 0)
        return result;
    if (column->key.kind == KEY_COLUMN)
        column->column = *job_column(column->key.column);
    else if (column->key.kind == KEY_DAY)
        column->column = (struct column){"day", "DAY", CELL_TEXT, "the local date of its start"};
    else
        column->column = (struct column){column->name, column->key.tag, CELL_TEXT, "a tag"};
    return 0;
}
