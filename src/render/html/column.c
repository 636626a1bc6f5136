/* A dictionary of JSON values, and run-length codes into it. */
#include "render/html/column.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* Numbers that vary this much seldom repeat. To index them all would double a page's cost. */
enum {
    NUMBERS_REMEMBERED = 2048
};

void html_column_free(struct html_column *column)
{
    html_json_free(&column->values);
    html_json_free(&column->codes);
    name_index_free(&column->index);
    *column = (struct html_column){0};
}

static void add_code(struct html_column *column, uint32_t code)
{
    if (column->codes.length && code == column->last_code) {
        column->repeats++;
        return;
    }
    if (column->repeats) {
        html_json_raw(&column->codes, ",");
        html_json_integer(&column->codes, -column->repeats);
    }
    html_json_raw(&column->codes, ",");
    html_json_integer(&column->codes, code);
    column->last_code = code;
    column->repeats = 0;
}

int html_column_add(struct html_column *column, enum cell_type type, union cell cell)
{
    size_t offset = column->values.length;
    html_json_raw(&column->values, ",");
    html_json_cell(&column->values, type, cell);
    if (column->values.is_out_of_memory)
        return -ENOMEM;
    if (type != CELL_TEXT && column->index.count == NUMBERS_REMEMBERED) {
        column->forgotten += column->index.count;
        name_index_free(&column->index);
    }
    size_t known = column->index.count;
    ssize_t number =
        name_index_number(&column->index, (struct span){column->values.bytes + offset,
                                                        column->values.length - offset});
    if (number < 0)
        return -ENOMEM;
    bool is_new = (size_t)number == known;
    add_code(column, is_new ? 0 : (uint32_t)(column->forgotten + (size_t)number + 1));
    if (!is_new)
        column->values.length = offset;
    return column->codes.is_out_of_memory ? -ENOMEM : 0;
}

static void write_without_first_comma(const struct html_json *list, FILE *out)
{
    if (list->length)
        fwrite(list->bytes + 1, 1, list->length - 1, out);
}

void html_column_write(const struct html_column *column, FILE *out)
{
    fputs("{\"values\":[", out);
    write_without_first_comma(&column->values, out);
    fputs("],\n\"codes\":[", out);
    write_without_first_comma(&column->codes, out);
    if (column->repeats)
        fprintf(out, ",-%" PRId64, column->repeats);
    fputs("]}", out);
}
