/* jobmon report --parts --by name: a row of totals for each name. */
#include "cli/commands/report/part_totals.h"

#include "render/parts/sum.h"

const struct column part_total_columns[TOTAL_COUNT] = {
    {"name", "NAME", CELL_TEXT, "the name of the parts"},
    {"runs", "RUNS", CELL_COUNT, "jobs that had a part of this name"},
    {"wall_ms", "WALL", CELL_DURATION_MS, "the sum of their wall times"},
    {"cpu_time_ms", "CPU TIME", CELL_DURATION_MS, "the sum of their CPU times"},
    {"max_rss_bytes", "MEMORY", CELL_BYTES, "the highest of their peaks"},
    {"oom_kills", "OOM KILLS", CELL_COUNT, "the sum of their processes killed for lack of memory"},
    {"shared_runs", "SHARED", CELL_COUNT,
     "those whose figures include others' use, and are left out"},
    {"cpu_hours", "CPU HOURS", CELL_REAL, "their CPU time in hours"},
    {"cpu_share", "CPU SHARE", CELL_RATIO,
     "their CPU time over that of all the jobs that have parts of this kind"},
    {"probable_oom_kills", "LIKELY KILLS", CELL_COUNT, "the sum of their inferred OOM kills"},
    {"partial_runs", "PARTIAL", CELL_COUNT,
     "those that may have used more, such as a phase marked on one of several nodes"},
    {"gpu_busy_ms", "GPU TIME", CELL_DURATION_MS, "of a GPU: the sum of its busy times"},
    {"max_gpu_memory_bytes", "GPU MEMORY", CELL_BYTES, "of a GPU: the highest of its peaks"},
    {"gpu_throttled_ms", "THROTTLED", CELL_DURATION_MS,
     "of a GPU: the sum of its times slowed down"},
    {"gpu_errors", "ERRORS", CELL_COUNT, "of a GPU: the sum of its Xid errors"},
};

static union cell *row_named(struct part_totals *totals, const char *name)
{
    union cell nothing[TOTAL_COUNT];
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        nothing[i] = cell_unknown(part_total_columns[i].type);
    nothing[TOTAL_NAME].text = name;
    nothing[TOTAL_RUNS].integer = nothing[TOTAL_SHARED].integer = 0;
    nothing[TOTAL_PARTIAL].integer = 0;
    ssize_t row = name_index_number(&totals->names, span_of(name));
    struct error error;
    if (row < 0 ||
        ((size_t)row == totals->grid->count && grid_add(totals->grid, nothing, &error) < 0))
        return NULL;
    return totals->grid->rows[row];
}

static void add_to(union cell *total, union cell more)
{
    total->integer = add_known(total->integer, more.integer);
}

static union cell time_inside(int64_t time_ms, const struct part_whole *whole)
{
    bool is_cut = is_known(time_ms) && whole->share < 1;
    return (union cell){.integer = is_cut ? llround((double)time_ms * whole->share) : time_ms};
}

static void add_run(union cell total[], const struct part_sum *sum, const struct part_whole *whole)
{
    const struct part *part = &sum->part;
    total[TOTAL_RUNS].integer++;
    if (part->scope == SCOPE_SHARED || whole->scope == SCOPE_SHARED) {
        total[TOTAL_SHARED].integer++;
        return;
    }
    total[TOTAL_PARTIAL].integer +=
        part->scope == SCOPE_PARTIAL || whole->scope == SCOPE_PARTIAL ||
        !is_known((part->kind == PART_GPU ? part->gpu_busy_ms : part->cpu_time_ms).integer) ||
        (part->kind == PART_PHASE && sum->nodes < whole->nodes);
    add_to(&total[TOTAL_WALL], time_inside(part->wall_ms.integer, whole));
    add_to(&total[TOTAL_CPU], time_inside(part->cpu_time_ms.integer, whole));
    add_to(&total[TOTAL_OOM_KILLS], part->oom_kills);
    add_to(&total[TOTAL_PROBABLE_OOM_KILLS], part->probable_oom_kills);
    total[TOTAL_MEMORY].integer = MAX(total[TOTAL_MEMORY].integer, part->max_rss_bytes.integer);
    add_to(&total[TOTAL_GPU_BUSY], time_inside(part->gpu_busy_ms.integer, whole));
    add_to(&total[TOTAL_GPU_THROTTLED], time_inside(part->gpu_throttled_ms.integer, whole));
    add_to(&total[TOTAL_GPU_ERRORS], part->gpu_errors);
    total[TOTAL_GPU_MEMORY].integer =
        MAX(total[TOTAL_GPU_MEMORY].integer, part->max_gpu_memory_bytes.integer);
}

int part_totals_add(struct part_totals *totals, const struct part_list *parts, enum part_kind kind,
                    const struct part_whole *whole, struct error *error)
{
    AUTO_PART_SUMS struct part_sums sums = {0};
    if (parts_sum(parts, kind, &sums) < 0)
        return error_no_memory(error);
    if (whole->scope != SCOPE_SHARED)
        totals->whole_cpu_ms =
            add_known(totals->whole_cpu_ms, time_inside(whole->cpu_ms, whole).integer);
    for (size_t i = 0; i < sums.count; i++) {
        union cell *total = row_named(totals, sums.items[i].part.name);
        if (!total)
            return error_no_memory(error);
        add_run(total, &sums.items[i], whole);
    }
    return 0;
}

void part_totals_finish(struct part_totals *totals)
{
    for (size_t i = 0; i < totals->grid->count; i++) {
        union cell *total = totals->grid->rows[i];
        int64_t cpu_ms = total[TOTAL_CPU].integer;
        if (!is_known(cpu_ms))
            continue;
        total[TOTAL_CPU_HOURS].real = (double)cpu_ms / HOUR_MS;
        if (totals->whole_cpu_ms > 0)
            total[TOTAL_CPU_SHARE].real = (double)cpu_ms / (double)totals->whole_cpu_ms;
    }
    name_index_free(&totals->names);
}
