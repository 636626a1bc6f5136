/* A group as a row of cells, and as a box plot. */
#pragma once

#include "analysis/group.h"
#include "render/grid.h"

/* In a grid, these follow the keys. Each figure's three columns are in this order. */
enum group_column {
    GROUP_RUNS,
    GROUP_FAILURES,
    GROUP_OOM_KILLS,
    GROUP_FIGURES, /* p50, p95 and max, for each group_figure */
    GROUP_CPU_EFFICIENCY = GROUP_FIGURES + 3 * FIGURE_COUNT,
    GROUP_MEMORY_EFFICIENCY,
    GROUP_CORE_HOURS,
    GROUP_UNUSED_CORE_HOURS,
    GROUP_GIB_HOURS,
    GROUP_UNUSED_GIB_HOURS,
    GROUP_MEMORY_BASIS,
    GROUP_SHARED_RUNS,
    GROUP_PARTIAL_RUNS,
    GROUP_LAST_STARTED,
    GROUP_GPU_EFFICIENCY,
    GROUP_GPU_HOURS,
    GROUP_UNUSED_GPU_HOURS,
    GROUP_UNMEASURED_GPU_RUNS,
    GROUP_GPU_MEMORY,
    GROUP_GPU_ENERGY,
    GROUP_UNMEASURED_CPU_RUNS,
    GROUP_UNMEASURED_MEMORY_RUNS,
    GROUP_COLUMN_COUNT,
    /* Never printed as they are: the rest of the box for the figure that is plotted. */
    GROUP_BOX_LOWEST = GROUP_COLUMN_COUNT,
    GROUP_BOX_P25,
    GROUP_BOX_P75,
    GROUP_CELL_COUNT,
};

extern const struct column group_columns[GROUP_CELL_COUNT];

/* Reorders the group's values. */
void group_cells(struct group *group, enum group_figure plotted,
                 union cell cells[GROUP_CELL_COUNT]);

/* The grid's keys are the labels. */
int group_print_metrics(const struct grid *grid, size_t key_count, struct error *error);

/* A table of the grid's keys, each with a figure's percentiles and box plot, then a legend. */
int group_print_plots(const struct grid *grid, size_t key_count, enum group_figure plotted,
                      struct error *error);
