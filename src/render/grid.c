/* Rows held in memory. A row is one block: its cells, its sequence number and its text. */
#include "render/grid.h"

#include <string.h>

#include "base/array.h"

bool grid_knows_any(const struct grid *grid, size_t column)
{
    for (size_t row = 0; row < grid->count; row++) {
        if (cell_is_known(grid->columns[column]->type, grid->rows[row][column]))
            return true;
    }
    return false;
}

int grid_find(const struct grid *grid, struct span name)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        if (span_equals(name, grid->columns[i]->name))
            return (int)i;
    }
    return -1;
}

void column_choice_add(struct column_choice *choice, size_t index)
{
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->indexes[i] == index)
            return;
    }
    choice->indexes[choice->count++] = index;
}

void column_choice_add_named(struct column_choice *choice, const struct grid *grid,
                             const char *names)
{
    struct span name;
    for (struct span rest = span_of(names); span_split(&rest, ' ', &name);) {
        int index = grid_find(grid, name);
        if (index >= 0)
            column_choice_add(choice, (size_t)index);
    }
}

static const char *text_of(const struct grid *grid, const union cell cells[], size_t column)
{
    return grid->columns[column]->type == CELL_TEXT ? cells[column].text : NULL;
}

int grid_add(struct grid *grid, const union cell cells[], struct error *error)
{
    size_t size = (grid->column_count + 1) * sizeof *cells;
    for (size_t i = 0; i < grid->column_count; i++)
        size += text_of(grid, cells, i) ? strlen(cells[i].text) + 1 : 0;
    if (array_reserve(&grid->rows, &grid->capacity, grid->count + 1, sizeof(void *)) < 0)
        return error_no_memory(error);
    union cell *row = malloc(size);
    if (!row)
        return error_no_memory(error);
    char *text = (char *)(row + grid->column_count + 1);
    for (size_t i = 0; i < grid->column_count; i++) {
        row[i] = cells[i];
        if (text_of(grid, cells, i)) {
            row[i].text = text;
            text = stpcpy(text, cells[i].text) + 1;
        }
    }
    row[grid->column_count].integer = (int64_t)grid->count;
    grid->rows[grid->count++] = row;
    return 0;
}

struct sorting {
    const struct grid *grid;
    const struct grid_order *order;
};

static int compare_known(enum cell_type type, union cell a, union cell b)
{
    if (type == CELL_TEXT)
        return strverscmp(a.text, b.text);
    if (cell_type_is_real(type))
        return (a.real > b.real) - (a.real < b.real);
    return (a.integer > b.integer) - (a.integer < b.integer);
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const struct sorting *sorting = context;
    const union cell *a = *(union cell *const *)first;
    const union cell *b = *(union cell *const *)second;
    for (size_t i = 0; i < sorting->order->count; i++) {
        size_t column = sorting->order->keys[i].column;
        enum cell_type type = sorting->grid->columns[column]->type;
        bool knows_a = cell_is_known(type, a[column]);
        if (knows_a != cell_is_known(type, b[column]))
            return knows_a ? -1 : 1;
        int difference = knows_a ? compare_known(type, a[column], b[column]) : 0;
        if (difference)
            return sorting->order->keys[i].descending ? -difference : difference;
    }
    size_t place = sorting->grid->column_count;
    return compare_known(CELL_COUNT, a[place], b[place]);
}

void grid_sort(struct grid *grid, const struct grid_order *order)
{
    if (grid->count)
        qsort_r(grid->rows, grid->count, sizeof(void *), compare_rows,
                &(struct sorting){grid, order});
}

void grid_reverse(struct grid *grid)
{
    for (size_t i = 0; i < grid->count / 2; i++) {
        union cell *held = grid->rows[i];
        grid->rows[i] = grid->rows[grid->count - 1 - i];
        grid->rows[grid->count - 1 - i] = held;
    }
}

void grid_keep(struct grid *grid, size_t count)
{
    while (grid->count > count)
        free(grid->rows[--grid->count]);
}

void grid_clear(struct grid *grid)
{
    grid_keep(grid, 0);
    free(grid->rows);
    grid->rows = NULL;
    grid->capacity = 0;
}

void grid_chosen_columns(const struct grid *grid, const struct column_choice *choice,
                         const struct column *columns[GRID_MAX_COLUMNS])
{
    for (size_t i = 0; i < choice->count; i++)
        columns[i] = grid->columns[choice->indexes[i]];
}

int grid_add_to_rows(const struct grid *grid, const struct column_choice *choice,
                     struct row_writer *writer, struct error *error)
{
    int result = 0;
    for (size_t row = 0; row < grid->count && result == 0; row++) {
        union cell cells[GRID_MAX_COLUMNS];
        for (size_t i = 0; i < choice->count; i++)
            cells[i] = grid->rows[row][choice->indexes[i]];
        result = rows_add(writer, cells, error);
    }
    return result;
}

int grid_write(const struct grid *grid, const struct column_choice *choice,
               const struct row_format *format, const struct table_layout *layout, FILE *out,
               struct error *error)
{
    const struct column *columns[GRID_MAX_COLUMNS];
    grid_chosen_columns(grid, choice, columns);
    struct row_writer *writer;
    int result = rows_begin(&writer, format, columns, choice->count, out, error);
    if (result < 0)
        return result;
    rows_set_layout(writer, layout);
    return rows_end(writer, grid_add_to_rows(grid, choice, writer, error), error);
}

void column_choice_drop_gpus(struct column_choice *choice, const struct grid *grid)
{
    size_t kept = 0;
    for (size_t i = 0; i < choice->count; i++) {
        if (!strstr(grid->columns[choice->indexes[i]]->name, "gpu"))
            choice->indexes[kept++] = choice->indexes[i];
    }
    choice->count = kept;
}
