/* The table of formats, and a writer's life. */
#include <string.h>

#include "render/row_format.h"

struct row_format {
    const char *name;
    bool is_for_people;
    int (*add)(struct row_writer *writer, const union cell cells[], struct error *error);
    int (*finish)(struct row_writer *writer, struct error *error);
};

static const struct row_format formats[] = {
    {"table", true, table_rows_add, table_rows_finish},
    {"csv", false, csv_rows_add, csv_rows_finish},
    {"json", false, json_rows_add, json_rows_finish},
};

const struct row_format *row_format_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    }
    return NULL;
}

bool row_format_is_for_people(const struct row_format *format)
{
    return format->is_for_people;
}

int rows_begin(struct row_writer **writer, const struct row_format *format,
               const struct column *const columns[], size_t column_count, FILE *out,
               struct error *error)
{
    *writer = malloc(sizeof **writer);
    if (!*writer)
        return error_no_memory(error);
    **writer = (struct row_writer){format, columns, column_count, .out = out};
    if (format->is_for_people)
        (*writer)->terminal = terminal_of(out);
    return 0;
}

void rows_set_layout(struct row_writer *writer, const struct table_layout *layout)
{
    writer->layout = *layout;
    if (layout->terminal)
        writer->terminal = *layout->terminal;
}

static int check_output(FILE *out, struct error *error)
{
    return ferror(out) ? error_system(error, errno, "cannot write the output") : 0;
}

int rows_add(struct row_writer *writer, const union cell cells[], struct error *error)
{
    int result = writer->format->add(writer, cells, error);
    if (result < 0)
        return result;
    writer->row_count++;
    return check_output(writer->out, error);
}

int rows_end(struct row_writer *writer, int result, struct error *error)
{
    if (!writer)
        return MIN(result, 0);
    if (result >= 0)
        result = writer->format->finish(writer, error);
    if (result >= 0) {
        fflush(writer->out); /* so that notes on stderr come after it */
        result = check_output(writer->out, error);
    }
    for (size_t i = 0; i < writer->text_count; i++)
        free(writer->texts[i]);
    free(writer->texts);
    free(writer);
    return result;
}
