/* The options that shape a list of rows: --columns, --sort, --limit and --list-columns. */
#pragma once

#include "cli/command.h"
#include "render/grid.h"

extern const struct option_spec listing_options[];

struct listing {
    struct column_choice columns; /* those that --columns names */
    bool has_default_columns;     /* they come after the command's own choice */
    struct grid_order order;
    int64_t limit; /* UNKNOWN if not given; 0 for all */
};

/* Names are those of the grid's columns. Returns 0, or EXIT_USAGE after saying what is wrong. */
int listing_from_options(const struct invocation *invocation, const struct grid *grid,
                         struct listing *listing);

/* `defaults` if they are wanted, with the sort keys, and then the columns that were named. */
struct column_choice listing_columns(const struct listing *listing,
                                     const struct column_choice *defaults);

/* A layout's optional columns: those of `optional` that the user neither named nor sorted by. */
const char *listing_optional(const struct listing *listing, const struct grid *grid,
                             const char *optional, char *buffer, size_t size);

/* For --list-columns. Returns the exit status. */
int listing_print_columns(const struct grid *grid, const struct row_format *format);
