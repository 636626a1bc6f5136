/* A group as a row of cells, and as a box plot. */
#include "cli/commands/report/group_rows.h"

#include "analysis/percentile.h"
#include "cli/reading.h"
#include "render/plot.h"

// clang-format off
#define FIGURE(name, header, type, what)                              \
    {name "_p50", header " P50", type, "the median " what},           \
    {name "_p95", header " P95", type, "the 95th percentile of " what}, \
    {name "_max", header " MAX", type, "the highest " what}

const struct column group_columns[GROUP_CELL_COUNT] = {
    [GROUP_RUNS] = {"runs", "RUNS", CELL_COUNT, "rows, without steps whose whole job has one"},
    {"failures", "FAILED", CELL_COUNT, "runs in state failed, oom or timeout"},
    {"oom_kills", "OOM", CELL_COUNT, "processes killed for lack of memory"},
    [GROUP_FIGURES] = FIGURE("max_rss_bytes", "MEM", CELL_BYTES, "peak memory"),
    FIGURE("cpu_time_ms", "CPU", CELL_DURATION_MS, "CPU time"),
    FIGURE("wall_ms", "WALL", CELL_DURATION_MS, "wall time"),
    [GROUP_CPU_EFFICIENCY] = {"cpu_efficiency", "CPU%", CELL_RATIO, "CPU time used over granted"},
    {"memory_efficiency", "MEM%", CELL_RATIO, "peak memory over the limit, weighted by time"},
    {"core_hours", "CORE-H", CELL_REAL, "CPUs asked for, times hours"},
    {"unused_core_hours", "IDLE CORE-H", CELL_REAL, "the part of that which was not used"},
    {"gib_hours", "GIB-H", CELL_REAL, "GiB of memory asked for, times hours"},
    {"unused_gib_hours", "IDLE GIB-H", CELL_REAL, "the part of that above each run's peak"},
    {"memory_basis", "BASIS", CELL_TEXT, "where memory is from: jobmon, a history, or mixed"},
    {"shared_runs", "SHARED", CELL_COUNT, "runs whose figures include others' use"},
    {"partial_runs", "PARTIAL", CELL_COUNT, "runs whose figures cover only a piece of the job"},
    {"last_started", "LAST RUN", CELL_INSTANT_MS, "the start of the latest run"},
    {"gpu_efficiency", "GPU%", CELL_RATIO, "GPU time used over granted"},
    {"gpu_hours", "GPU-H", CELL_REAL, "GPUs granted, times hours"},
    {"unused_gpu_hours", "IDLE GPU-H", CELL_REAL, "the part of that which was measured to be idle"},
    {"unmeasured_gpu_runs", "UNMEASURED", CELL_COUNT, "runs with GPUs whose use is unknown"},
    {"max_gpu_memory_bytes", "GPU MEM", CELL_BYTES, "the highest peak on one GPU"},
    {"gpu_energy_j", "GPU ENERGY", CELL_ENERGY_J, "the GPUs' joules, if every run's are known"},
    {"unmeasured_cpu_runs", "CPU UNKNOWN", CELL_COUNT, "runs in core_hours whose use is unknown"},
    {"unmeasured_memory_runs", "MEM UNKNOWN", CELL_COUNT, "runs in gib_hours whose peak is unknown"},
    [GROUP_BOX_LOWEST] = {"", "", CELL_COUNT},
    {"", "", CELL_COUNT},
    {"", "", CELL_COUNT},
};
// clang-format on

static union cell percentile_cell(struct group_values *values, unsigned percent)
{
    return (union cell){.integer = percentile(values->items, values->count, percent)};
}

static void usage_cells(const struct usage *usage, union cell *efficiency, union cell *reserved,
                        union cell *unused)
{
    efficiency->real = usage->granted > 0 ? usage->used / usage->granted : NAN;
    reserved->real = usage->reserved > 0 ? usage->reserved : NAN;
    unused->real = usage->reserved > 0 ? usage->unused : NAN;
}

static void gpu_cells(const struct group *group, union cell cells[GROUP_CELL_COUNT])
{
    usage_cells(&group->gpus, &cells[GROUP_GPU_EFFICIENCY], &cells[GROUP_GPU_HOURS],
                &cells[GROUP_UNUSED_GPU_HOURS]);
    if (group->unmeasured_gpu_runs == group->gpu_runs)
        cells[GROUP_UNUSED_GPU_HOURS].real = NAN;
    cells[GROUP_UNMEASURED_GPU_RUNS].integer = group->unmeasured_gpu_runs;
    cells[GROUP_GPU_MEMORY].integer = group->max_gpu_memory_bytes;
    cells[GROUP_GPU_ENERGY].integer = group->gpu_runs ? group->gpu_energy_j : UNKNOWN;
}

void group_cells(struct group *group, enum group_figure plotted, union cell cells[GROUP_CELL_COUNT])
{
    cells[GROUP_RUNS].integer = group->runs;
    cells[GROUP_FAILURES].integer = group->failures;
    cells[GROUP_OOM_KILLS].integer = group->oom_kills;
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        union cell *three = &cells[GROUP_FIGURES + 3 * figure];
        three[0] = percentile_cell(&group->values[figure], 50);
        three[1] = percentile_cell(&group->values[figure], 95);
        three[2] = percentile_cell(&group->values[figure], 100);
    }
    usage_cells(&group->cpu, &cells[GROUP_CPU_EFFICIENCY], &cells[GROUP_CORE_HOURS],
                &cells[GROUP_UNUSED_CORE_HOURS]);
    usage_cells(&group->memory, &cells[GROUP_MEMORY_EFFICIENCY], &cells[GROUP_GIB_HOURS],
                &cells[GROUP_UNUSED_GIB_HOURS]);
    if (!group->cpu_runs.measured)
        cells[GROUP_UNUSED_CORE_HOURS].real = NAN;
    if (!group->memory_runs.measured)
        cells[GROUP_UNUSED_GIB_HOURS].real = NAN;
    cells[GROUP_UNMEASURED_CPU_RUNS].integer = group->cpu_runs.unmeasured;
    cells[GROUP_UNMEASURED_MEMORY_RUNS].integer = group->memory_runs.unmeasured;
    cells[GROUP_MEMORY_BASIS].text = group_memory_basis(group);
    cells[GROUP_SHARED_RUNS].integer = group->shared_runs;
    cells[GROUP_PARTIAL_RUNS].integer = group->partial_runs;
    cells[GROUP_LAST_STARTED].integer = group->last_started_ms;
    gpu_cells(group, cells);
    cells[GROUP_BOX_LOWEST] = percentile_cell(&group->values[plotted], 0);
    cells[GROUP_BOX_P25] = percentile_cell(&group->values[plotted], 25);
    cells[GROUP_BOX_P75] = percentile_cell(&group->values[plotted], 75);
}

static struct box box_of(const union cell cells[], enum group_figure figure)
{
    const union cell *three = &cells[GROUP_FIGURES + 3 * figure];
    return (struct box){cells[GROUP_BOX_LOWEST].integer, cells[GROUP_BOX_P25].integer,
                        three[0].integer, cells[GROUP_BOX_P75].integer, three[2].integer};
}

/* What is left of the line after the keys and three figures. */
static size_t plot_width(const struct terminal *terminal, const struct grid *grid, size_t key_count)
{
    enum {
        KEY_WIDTH = 16,
        FIGURES_WIDTH = 3 * (8 + 2),
        NARROWEST = 18,
    };
    size_t used = FIGURES_WIDTH;
    for (size_t key = 0; key < key_count; key++) {
        size_t width = span_of(grid->columns[key]->header).length;
        for (size_t row = 0; row < grid->count; row++) {
            bool is_text = grid->columns[key]->type == CELL_TEXT && grid->rows[row][key].text;
            width = MAX(width, is_text ? span_of(grid->rows[row][key].text).length : 4);
        }
        used += MIN(width, KEY_WIDTH) + 2;
    }
    return MAX(terminal->width, used + NARROWEST) - used;
}

static int write_plots(const struct grid *grid, size_t key_count, enum group_figure plotted,
                       const struct terminal *terminal, const struct plot_axis *axis,
                       struct error *error)
{
    struct plot labels = plot_axis_labels(axis);
    const struct column plot_column = {"plot", labels.text, CELL_TEXT};
    const struct column *columns[GROUP_MAX_KEYS + 4];
    size_t first = key_count + GROUP_FIGURES + 3 * (size_t)plotted;
    for (size_t i = 0; i < key_count + 3; i++)
        columns[i] = grid->columns[i < key_count ? i : first + i - key_count];
    columns[key_count + 3] = &plot_column;
    char optional[80];
    TEXT_FORMAT(optional, "%s %s", grid->columns[first + 1]->name, grid->columns[first + 2]->name);

    struct row_writer *writer;
    int result =
        rows_begin(&writer, row_format_find("table"), columns, key_count + 4, stdout, error);
    if (result < 0)
        return result;
    rows_set_layout(writer, &(struct table_layout){optional, "plot"});
    for (size_t row = 0; row < grid->count && result == 0; row++) {
        union cell cells[GROUP_MAX_KEYS + 4];
        for (size_t i = 0; i < key_count + 3; i++)
            cells[i] = grid->rows[row][i < key_count ? i : first + i - key_count];
        struct box box = box_of(grid->rows[row] + key_count, plotted);
        struct plot plot = plot_box(terminal, axis, &box);
        cells[key_count + 3].text = plot.text;
        result = rows_add(writer, cells, error);
    }
    return rows_end(writer, result, error);
}

int group_print_plots(const struct grid *grid, size_t key_count, enum group_figure plotted,
                      struct error *error)
{
    static const char *const titles[] = {"Peak memory", "CPU time", "Wall time"};
    int64_t lowest = INT64_MAX;
    int64_t highest = UNKNOWN;
    for (size_t row = 0; row < grid->count; row++) {
        struct box box = box_of(grid->rows[row] + key_count, plotted);
        lowest = box.lowest > 0 ? MIN(lowest, box.lowest) : lowest;
        highest = MAX(highest, box.highest);
    }
    if (!is_known(highest))
        return 0;
    struct terminal terminal = terminal_of(stdout);
    struct plot_axis axis =
        plot_axis_for(group_columns[GROUP_FIGURES + 3 * plotted].type, MIN(lowest, highest),
                      highest, plot_width(&terminal, grid, key_count));
    putchar('\n');
    int result = write_plots(grid, key_count, plotted, &terminal, &axis, error);
    if (result < 0)
        return result;
    putchar('\n');
    reading_print_note("%s%s: %s.", titles[plotted], axis.is_logarithmic ? " on a log scale" : "",
                       plot_box_legend(&terminal));
    return 0;
}
