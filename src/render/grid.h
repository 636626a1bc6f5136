/* Rows held in memory, to be sorted and then written with a choice of columns. */
#pragma once

#include "model/job_column.h"
#include "render/rows.h"

enum {
    GRID_MAX_COLUMNS = JOB_COLUMN_COUNT + 64,
    GRID_MAX_SORT_KEYS = 8,
};

/* Set the columns, and zero the rest. */
struct grid {
    const struct column *columns[GRID_MAX_COLUMNS];
    size_t column_count;
    union cell **rows;
    size_t count, capacity;
};

/* Some of a grid's columns, by index. */
struct column_choice {
    size_t indexes[GRID_MAX_COLUMNS];
    size_t count;
};

struct grid_order {
    struct {
        size_t column;
        bool descending;
    } keys[GRID_MAX_SORT_KEYS];
    size_t count;
};

/* The first column of that name, or -1. */
int grid_find(const struct grid *grid, struct span name);
/* Whether the column is known in some row. */
bool grid_knows_any(const struct grid *grid, size_t column);

/* Adds a column that is not chosen yet. */
void column_choice_add(struct column_choice *choice, size_t index);
/* Adds those of a space-separated list that the grid has. */
void column_choice_add_named(struct column_choice *choice, const struct grid *grid,
                             const char *names);

/* Copies a row, with its text. */
int grid_add(struct grid *grid, const union cell cells[], struct error *error);

/* Unknown comes last either way, job9 before job10, and ties stay in the order of adding. */
void grid_sort(struct grid *grid, const struct grid_order *order);
void grid_reverse(struct grid *grid);
/* Frees all but the first `count` rows. */
void grid_keep(struct grid *grid, size_t count);
/* Frees the rows, and leaves the grid ready for new ones. */
void grid_clear(struct grid *grid);

int grid_write(const struct grid *grid, const struct column_choice *choice,
               const struct row_format *format, const struct table_layout *layout, FILE *out,
               struct error *error);
/* Its two halves, for a writer that takes the rows of several grids. */
void grid_chosen_columns(const struct grid *grid, const struct column_choice *choice,
                         const struct column *columns[GRID_MAX_COLUMNS]);
int grid_add_to_rows(const struct grid *grid, const struct column_choice *choice,
                     struct row_writer *writer, struct error *error);

/* Takes out the columns about GPUs, for a table of jobs that have none. */
void column_choice_drop_gpus(struct column_choice *choice, const struct grid *grid);
