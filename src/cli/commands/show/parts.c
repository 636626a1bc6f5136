/* jobmon show: a table for each kind of part. */
#include "cli/commands/show/show.h"
#include "cli/reading.h"

enum {
    MOST_ROWS = 32
};

/* Of too many to list, keeps those with the most and the least CPU time, and the fullest. */
static void keep_extremes(struct grid *grid)
{
    grid_sort(grid, &(struct grid_order){{{PART_COLUMN_max_rss_bytes, true}}, 1});
    union cell *fullest = grid->rows[0];
    grid_sort(grid, &(struct grid_order){{{PART_COLUMN_cpu_time_ms, true}}, 1});
    size_t kept = 0;
    for (size_t i = 0; i < grid->count; i++) {
        union cell *row = grid->rows[i];
        if (i < MOST_ROWS / 4 || i >= grid->count - MOST_ROWS / 4 || row == fullest) {
            grid->rows[i] = grid->rows[kept];
            grid->rows[kept++] = row;
        }
    }
    grid_keep(grid, kept);
}

static int print_table(const struct terminal *terminal, enum part_kind kind, struct grid *grid,
                       struct error *error)
{
    size_t count = grid->count;
    struct column_choice choice = {0};
    column_choice_add_named(&choice, grid, part_kinds[kind].table_columns);
    for (size_t i = 0; i < count; i++) {
        const union cell *row = grid->rows[i];
        if (row[PART_COLUMN_oom_kills].integer > 0)
            column_choice_add(&choice, PART_COLUMN_oom_kills);
        if (row[PART_COLUMN_scope].text &&
            strcmp(row[PART_COLUMN_scope].text, job_scope_names[SCOPE_JOB]) != 0)
            column_choice_add(&choice, PART_COLUMN_scope);
    }
    if (count > MOST_ROWS)
        keep_extremes(grid);
    printf("\n%s%s%s\n", terminal_style(terminal, STYLE_BOLD), part_kinds[kind].title,
           terminal_style(terminal, STYLE_RESET));
    struct table_layout layout = {
        "started_offset_ms memory_limit_bytes cpus wall_ms cpu_efficiency"};
    int result = grid_write(grid, &choice, row_format_find("table"), &layout, stdout, error);
    if (result == 0 && grid->count < count)
        reading_print_note(
            "The busiest, the idlest and the fullest of %zu; --format json has them all.", count);
    return result;
}

int show_print_parts(const struct terminal *terminal, const struct part_list *parts,
                     struct error *error)
{
    struct grid grid = {.column_count = PART_COLUMN_COUNT};
    for (size_t i = 0; i < PART_COLUMN_COUNT; i++)
        grid.columns[i] = &part_columns[i].field.column;
    int result = 0;
    for (enum part_kind kind = PART_UNKNOWN + 1; result == 0 && kind < PART_KIND_COUNT; kind++) {
        for (size_t i = 0; result == 0 && i < parts->count; i++) {
            union cell cells[PART_COLUMN_COUNT];
            for (size_t column = 0; column < PART_COLUMN_COUNT; column++)
                cells[column] = field_get(&part_columns[column].field, &parts->items[i]);
            result = parts->items[i].kind == kind ? grid_add(&grid, cells, error) : 0;
        }
        if (result == 0 && grid.count >= part_kinds[kind].fewest_shown)
            result = print_table(terminal, kind, &grid, error);
        grid_clear(&grid);
    }
    return result;
}
