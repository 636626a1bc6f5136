/* A key as a column of the output. */
#include "cli/commands/report/report.h"

int key_column_parse(struct key_column *column, struct span name, struct error *error)
{
    if (!span_copy(column->name, sizeof column->name, span_trim(name)))
        return error_set(error, EINVAL, "'%.40s...' is too long", column->name);
    int result = job_key_parse(column->name, &column->key, error);
    if (result == 0)
        column->column = job_key_column(&column->key, column->name);
    return result;
}
