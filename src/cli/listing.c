/* The options that shape a list of rows. */
#include "cli/listing.h"

#include <string.h>

#include "cli/message.h"

const struct option_spec listing_options[] = {
    {"columns", "LIST",
     "these columns, separated by commas; 'all' for every one, or +LIST to add to the default"},
    {"sort", "LIST", "sort by these columns; -COLUMN puts the highest first"},
    {"limit", "N", "at most N rows; 0 for all"},
    {"list-columns", NULL, "list the columns with their meanings, and exit"},
    {0},
};

/* People type what a table's header says, or a name without its unit. */
static const char *similar_name(const struct grid *grid, struct span name)
{
    char text[80];
    span_copy(text, sizeof text, name);
    for (size_t i = 0; i < grid->column_count; i++) {
        if (span_equals_ignoring_case(name, grid->columns[i]->header))
            return grid->columns[i]->name;
    }
    for (size_t i = 0; i < grid->column_count && name.length > 1; i++) {
        if (strcasestr(grid->columns[i]->name, text))
            return grid->columns[i]->name;
    }
    return NULL;
}

static int find_column(const struct invocation *invocation, const char *option,
                       const struct grid *grid, struct span name)
{
    int index = grid_find(grid, name);
    if (index >= 0)
        return index;
    const char *similar = similar_name(grid, name);
    say_usage(invocation, "--%s: there is no column '%.*s'; %s%s%s", option,
              (int)MIN(name.length, 80), name.start,
              similar ? "did you mean '" : "--list-columns names them", similar ? similar : "",
              similar ? "'?" : "");
    return -1;
}

static int parse_columns(const struct invocation *invocation, const struct grid *grid,
                         struct span list, struct listing *listing)
{
    struct span name;
    if (!span_skip_prefix(&list, "+"))
        listing->has_default_columns = false;
    while (span_split(&list, ',', &name)) {
        name = span_trim(name);
        if (span_equals(name, "all")) {
            for (size_t i = 0; i < grid->column_count; i++) {
                if (grid_find(grid, span_of(grid->columns[i]->name)) == (int)i)
                    column_choice_add(&listing->columns, i);
            }
            continue;
        }
        int index = find_column(invocation, "columns", grid, name);
        if (index < 0)
            return EXIT_USAGE;
        column_choice_add(&listing->columns, (size_t)index);
    }
    return 0;
}

static int parse_order(const struct invocation *invocation, const struct grid *grid,
                       struct span list, struct grid_order *order)
{
    struct span name;
    while (span_split(&list, ',', &name)) {
        name = span_trim(name);
        bool descending = span_skip_prefix(&name, "-");
        int index = find_column(invocation, "sort", grid, name);
        if (index < 0)
            return EXIT_USAGE;
        if (order->count == GRID_MAX_SORT_KEYS)
            return say_usage(invocation, "--sort takes at most %d columns", GRID_MAX_SORT_KEYS);
        order->keys[order->count].column = (size_t)index;
        order->keys[order->count++].descending = descending;
    }
    return 0;
}

int listing_from_options(const struct invocation *invocation, const struct grid *grid,
                         struct listing *listing)
{
    *listing = (struct listing){.has_default_columns = true, .limit = UNKNOWN};
    int status = option_count(invocation, "limit", INT64_MAX, &listing->limit);
    const char *list;
    for (size_t at = 0; status == 0 && (list = option_next(invocation, "columns", &at));)
        status = parse_columns(invocation, grid, span_of(list), listing);
    for (size_t at = 0; status == 0 && (list = option_next(invocation, "sort", &at));)
        status = parse_order(invocation, grid, span_of(list), &listing->order);
    return status;
}

struct column_choice listing_columns(const struct listing *listing,
                                     const struct column_choice *defaults)
{
    struct column_choice choice = {0};
    if (listing->has_default_columns) {
        choice = *defaults;
        for (size_t i = 0; i < listing->order.count; i++)
            column_choice_add(&choice, listing->order.keys[i].column);
    }
    for (size_t i = 0; i < listing->columns.count; i++)
        column_choice_add(&choice, listing->columns.indexes[i]);
    return choice;
}

const char *listing_optional(const struct listing *listing, const struct grid *grid,
                             const char *optional, char *buffer, size_t size)
{
    if (!listing->has_default_columns)
        return NULL;
    struct column_choice wanted = listing_columns(listing, &(struct column_choice){0});
    struct span name;
    buffer[0] = '\0';
    for (struct span rest = span_of(optional); span_split(&rest, ' ', &name);) {
        bool is_wanted = false;
        for (size_t i = 0; i < wanted.count; i++)
            is_wanted |= span_equals(name, grid->columns[wanted.indexes[i]]->name);
        if (!is_wanted)
            text_append(buffer, size, "%.*s ", (int)name.length, name.start);
    }
    return buffer;
}

int listing_print_columns(const struct grid *grid, const struct row_format *format)
{
    static const struct column name = {"name", "NAME", CELL_TEXT};
    static const struct column header = {"header", "HEADER", CELL_TEXT};
    static const struct column help = {"help", "MEANING", CELL_TEXT};
    static const struct column *const columns[] = {&name, &header, &help};
    struct error error;
    struct row_writer *writer;
    if (rows_begin(&writer, format ? format : row_format_find("table"), columns,
                   ARRAY_LENGTH(columns), stdout, &error) < 0)
        return say_failure(&error);
    rows_set_layout(writer, &(struct table_layout){.whole = "name header help"});
    int result = 0;
    for (size_t i = 0; i < grid->column_count && result == 0; i++) {
        const struct column *column = grid->columns[i];
        result = rows_add(writer, (union cell[]){{column->name}, {column->header}, {column->help}},
                          &error);
    }
    return rows_end(writer, result, &error) < 0 ? say_failure(&error) : EXIT_SUCCESS;
}
