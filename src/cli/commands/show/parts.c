/* jobmon show: a table for each kind of part. */
#include "cli/commands/show/show.h"

int shown_parts_make(struct shown_parts *parts, const struct job_detail *detail,
                     struct error *error)
{
    int result = 0;
    for (enum part_kind kind = PART_UNKNOWN + 1; result == 0 && kind < PART_KIND_COUNT; kind++)
        result = part_table_make(&parts->tables[kind], detail, kind, error);
    return result;
}

void shown_parts_free(struct shown_parts *parts)
{
    for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++)
        grid_clear(&parts->tables[kind].grid);
}

int show_print_parts(const struct terminal *terminal, const struct shown_parts *parts,
                     struct error *error)
{
    for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++) {
        const struct part_table *table = &parts->tables[kind];
        if (!table->grid.count)
            continue;
        printf("\n%s%s%s\n", terminal_style(terminal, STYLE_BOLD), part_kinds[kind].title,
               terminal_style(terminal, STYLE_RESET));
        int result = grid_write(&table->grid, &table->columns, row_format_find("table"),
                                &(struct table_layout){table->optional}, stdout, error);
        if (result < 0)
            return result;
        if (table->note[0])
            terminal_print_wrapped(terminal, "", table->note, stdout);
    }
    return 0;
}
