/* Sums up the parts of many jobs by name. */
#pragma once

#include "base/name_index.h"
#include "model/part.h"
#include "render/grid.h"

/* Scripts rely on this order, so a new one goes at the end. */
enum part_total {
    TOTAL_NAME,
    TOTAL_RUNS,
    TOTAL_WALL,
    TOTAL_CPU,
    TOTAL_MEMORY,
    TOTAL_OOM_KILLS,
    TOTAL_SHARED,
    TOTAL_CPU_HOURS,
    TOTAL_CPU_SHARE,
    TOTAL_PROBABLE_OOM_KILLS,
    TOTAL_PARTIAL,
    TOTAL_GPU_BUSY,
    TOTAL_GPU_MEMORY,
    TOTAL_GPU_THROTTLED,
    TOTAL_GPU_ERRORS,
    TOTAL_COUNT,
};

extern const struct column part_total_columns[TOTAL_COUNT];

/* Give it an empty grid with those columns, and zero the rest. */
struct part_totals {
    struct grid *grid;
    struct name_index names; /* numbers the grid's rows */
    int64_t whole_cpu_ms;
};

/* What a job's parts are parts of. */
struct part_whole {
    int64_t cpu_ms;
    int64_t nodes;
    enum job_scope scope;
    double share; /* of its times that counts, since it lies in the period */
};

/* Takes one job's parts. Those of one name on several nodes are one run. */
int part_totals_add(struct part_totals *totals, const struct part_list *parts, enum part_kind kind,
                    const struct part_whole *whole, struct error *error);
/* Works out the shares, and frees all but the grid. */
void part_totals_finish(struct part_totals *totals);
