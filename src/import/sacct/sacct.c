/* Imports the output of Slurm's sacct: passes each line on to the window. */
#include "import/sacct/sacct.h"

#include "import/json.h"
#include "import/sacct/json.h"
#include "import/sacct/line.h"
#include "import/sacct/window.h"

struct import {
    struct sacct_window *window;
    struct sacct_reading reading;
};

static int take_row(void *context, const struct table_row *line, struct error *error)
{
    struct import *import = context;
    struct sacct_row row;
    if (!sacct_line_read(&import->reading, line, &row))
        return 0;
    if (row.is_rounded)
        problems_remark(import->reading.problems, REMARK_ROUNDED, line->line,
                        "values have lost digits, as in a spreadsheet or with --units; they are "
                        "loaded as rounded");
    return sacct_window_add(import->window, &row, line->line, error);
}

int sacct_read(struct input *input, struct error *error)
{
    struct import import = {sacct_window_new(input->sink, &input->problems), {&input->problems}};
    if (!import.window)
        return error_no_memory(error);
    int result = input_is_json(input) ? sacct_read_json(input, import.window, error)
                                      : table_read(input, &sacct_format, take_row, &import, error);
    if (result == 0)
        result = sacct_window_flush(import.window, error);
    sacct_window_free(import.window);
    return result;
}
