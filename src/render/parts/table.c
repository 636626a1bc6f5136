/* Chooses and orders the rows and columns of a table of parts. */
#include "render/parts/table.h"

#include <inttypes.h>

#include "render/parts/sum.h"

enum {
    MOST_ROWS = 32,
    MOST_PROGRAMS = 12,
    MOST_FOLDED_NAMES = 6,
};

/* Of the job's peak, and of its CPU time. */
static const double TRIVIAL_SHARE = 0.02;
/* A job is still one program with this much in `(other)`, as after a script's set-up. */
static const double SET_UP_SHARE = 0.1;

static const struct column extra_columns[] = {
    {"cpu_share", "CPU SHARE", CELL_RATIO},
    {"mean_cpus", "MEAN CPUS", CELL_REAL},
    {"where", "WHERE", CELL_TEXT},
    {KILLED_COLUMN, "OOM KILLS", CELL_TEXT},
};

#define NOTE(table, ...) text_append((table)->note, sizeof(table)->note, __VA_ARGS__)

static double ratio_of(int64_t part, int64_t whole)
{
    return is_known(part) && whole > 0 ? (double)part / (double)whole : NAN;
}

static bool is_trivial(const struct part *part, const struct job *job)
{
    return part_weight(part, job) < TRIVIAL_SHARE;
}

static struct label describe_kills(const struct part *part)
{
    struct label label = {""};
    int64_t kills = add_known(part->oom_kills.integer, part->probable_oom_kills.integer);
    if (part_was_killed(part))
        TEXT_FORMAT(label.text, "%s%" PRId64,
                    part->probable_oom_kills.integer > 0 ? "probably " : "", kills);
    return label;
}

static int add_row(struct part_table *table, const struct part_sum *sum, const struct job *job,
                   struct error *error)
{
    const struct part *part = &sum->part;
    union cell cells[PART_TABLE_COLUMN_COUNT];
    for (size_t column = 0; column < PART_COLUMN_COUNT; column++)
        cells[column] = field_get(&part_columns[column].field, part);
    struct label kills = describe_kills(part);
    struct label nodes;
    TEXT_FORMAT(nodes.text, "%" PRId64 " nodes", sum->nodes);
    int64_t cpu_ms = part->cpu_time_ms.integer;
    cells[PART_TABLE_CPU_SHARE].real = ratio_of(cpu_ms, job->totals[METRIC_CPU]);
    cells[PART_TABLE_MEAN_CPUS].real = ratio_of(cpu_ms, part->wall_ms.integer);
    cells[PART_TABLE_WHERE].text = sum->nodes > 1 ? nodes.text : cells[PART_COLUMN_host].text;
    if (part_is_other(part))
        cells[PART_TABLE_WHERE].text = NULL;
    cells[PART_TABLE_KILLED].text = kills.text;
    return grid_add(&table->grid, cells, error);
}

static int add_rows(struct part_table *table, const struct part_sum sums[], size_t count,
                    const struct job *job, struct error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++)
        result = add_row(table, &sums[i], job, error);
    return result;
}

/* One row for the programs that have none of their own. The note names the first of them. */
static int add_folded(struct part_table *table, const struct part_sum sums[], size_t count,
                      const struct job *job, struct error *error)
{
    struct part_sum folded = {0};
    struct part *part = &folded.part;
    part_clear(part);
    TEXT_FORMAT(part->name, "(%zu more)", count);
    NOTE(table, "%s:", part->name);
    for (size_t i = 0; i < count; i++) {
        const struct part *one = &sums[i].part;
        part->cpu_time_ms.integer = add_known(part->cpu_time_ms.integer, one->cpu_time_ms.integer);
        part->rss_at_peak_bytes.integer =
            add_known(part->rss_at_peak_bytes.integer, one->rss_at_peak_bytes.integer);
        part->rss_at_oom_bytes.integer =
            add_known(part->rss_at_oom_bytes.integer, one->rss_at_oom_bytes.integer);
        if (i < MOST_FOLDED_NAMES)
            NOTE(table, "%s %s", i ? "," : "", one->name);
    }
    NOTE(table, "%s. ", count > MOST_FOLDED_NAMES ? " and others" : "");
    return add_row(table, &folded, job, error);
}

static void describe_only_program(struct part_table *table, const struct part *part)
{
    TEXT_COPY(table->only_program, part->name);
    if (part->processes.integer > 1)
        text_append(table->only_program, sizeof table->only_program, ", %" PRId64 " processes",
                    part->processes.integer);
}

static int list_programs(struct part_table *table, struct part_sums *sums, const struct job *job,
                         struct error *error)
{
    struct part_sum *items = sums->items;
    part_sums_sort(sums, job);
    size_t named = sums->count - part_is_other(&items[sums->count - 1].part);
    bool other_counts = named < sums->count && !is_trivial(&items[named].part, job);
    size_t listed = 0;
    while (listed < MIN(named, MOST_PROGRAMS) && !is_trivial(&items[listed].part, job))
        listed++;
    bool other_is_small = !other_counts || part_weight(&items[named].part, job) < SET_UP_SHARE;
    if (listed == 1 && other_is_small && !part_was_killed(&items[0].part)) {
        describe_only_program(table, &items[0].part);
        return 0;
    }
    if (!listed)
        return 0;
    listed += named == listed + 1; /* folding one saves nothing */
    int result = add_rows(table, items, listed, job, error);
    grid_sort(&table->grid,
              &(struct grid_order){
                  {{PART_COLUMN_max_rss_bytes, true}, {PART_COLUMN_cpu_time_ms, true}}, 2});
    if (result == 0 && listed < named)
        result = add_folded(table, items + listed, named - listed, job, error);
    if (result < 0 || !other_counts)
        return result;
    NOTE(table, PART_OTHER ": what no program explains, such as %s. ",
         job_misses_nodes(job) ? "brief processes and nodes without a monitor"
                               : "processes too brief to be seen");
    return add_row(table, &items[named], job, error);
}

/* Of too many to list, keeps the busiest, the idlest, the fullest and those with a kill. */
static void keep_extremes(struct part_table *table, size_t memory_column, size_t time_column)
{
    struct grid *grid = &table->grid;
    NOTE(table, "The busiest, the idlest and the fullest of %zu; show --format json has them all. ",
         grid->count);
    grid_sort(grid, &(struct grid_order){{{memory_column, true}}, 1});
    union cell *fullest = grid->rows[0];
    grid_sort(grid, &(struct grid_order){{{time_column, true}}, 1});
    size_t kept = 0;
    size_t killed = 0;
    for (size_t i = 0; i < grid->count; i++) {
        union cell *row = grid->rows[i];
        if (i < MOST_ROWS / 4 || i >= grid->count - MOST_ROWS / 4 || row == fullest ||
            (row[PART_TABLE_KILLED].text[0] && killed++ < MOST_ROWS / 4)) {
            grid->rows[i] = grid->rows[kept];
            grid->rows[kept++] = row;
        }
    }
    grid_keep(grid, kept);
}

/* Such as Slurm's `batch` alone, or with one step that is all the job. */
static bool repeats_the_job(const struct part_sums *sums, const struct job *job)
{
    size_t weighty = 0;
    for (size_t i = 0; i < sums->count; i++) {
        if (!part_runs_throughout(&sums->items[i].part, job))
            return false;
        weighty += !is_trivial(&sums->items[i].part, job);
    }
    return weighty <= 1;
}

static int list_in_time_order(struct part_table *table, const struct part_sums *sums,
                              const struct job *job, struct error *error)
{
    if (repeats_the_job(sums, job))
        return 0;
    bool ends_with_other = false;
    int result = 0;
    for (size_t i = 0; result == 0 && i < sums->count; i++) {
        ends_with_other |= part_is_other(&sums->items[i].part);
        if (!part_is_other(&sums->items[i].part))
            result = add_row(table, &sums->items[i], job, error);
    }
    if (result == 0 && table->grid.count > MOST_ROWS)
        keep_extremes(table, PART_COLUMN_max_rss_bytes, PART_COLUMN_cpu_time_ms);
    grid_sort(&table->grid, &(struct grid_order){{{PART_COLUMN_started_offset_ms}}, 1});
    for (size_t i = 0; result == 0 && ends_with_other && i < sums->count; i++) {
        if (part_is_other(&sums->items[i].part))
            result = add_row(table, &sums->items[i], job, error);
    }
    return result;
}

static int list_all(struct part_table *table, const struct part_sums *sums, const struct job *job,
                    struct error *error)
{
    int result = add_rows(table, sums->items, sums->count, job, error);
    if (result < 0 || table->grid.count <= MOST_ROWS)
        return result;
    if (sums->items[0].part.kind == PART_GPU)
        keep_extremes(table, PART_COLUMN_max_gpu_memory_bytes, PART_COLUMN_gpu_busy_ms);
    else
        keep_extremes(table, PART_COLUMN_max_rss_bytes, PART_COLUMN_cpu_time_ms);
    return result;
}

/* The model is said once above the table, unless the GPUs differ. */
static void choose_gpu_columns(struct part_table *table)
{
    static const size_t rare[] = {PART_COLUMN_gpu_throttled_ms, PART_COLUMN_gpu_errors,
                                  PART_COLUMN_gpu_is_shared};
    const struct grid *grid = &table->grid;
    for (size_t i = 0; i < grid->count; i++) {
        const union cell *row = grid->rows[i];
        if (cell_compare(CELL_TEXT, row[PART_COLUMN_gpu_model],
                         grid->rows[0][PART_COLUMN_gpu_model]) != 0)
            column_choice_add(&table->columns, PART_COLUMN_gpu_model);
        for (size_t k = 0; k < ARRAY_LENGTH(rare); k++) {
            if (row[rare[k]].integer > 0)
                column_choice_add(&table->columns, rare[k]);
        }
    }
}

static void choose_columns(struct part_table *table, enum part_kind kind, bool has_many_nodes)
{
    const struct grid *grid = &table->grid;
    column_choice_add(&table->columns, PART_COLUMN_name);
    if (has_many_nodes && kind != PART_NODE)
        column_choice_add(&table->columns, PART_TABLE_WHERE);
    column_choice_add_named(&table->columns, grid, part_kinds[kind].table_columns);
    if (kind == PART_GPU)
        choose_gpu_columns(table);
    for (size_t i = 0; i < grid->count; i++) {
        if (grid->rows[i][PART_TABLE_KILLED].text[0])
            column_choice_add(&table->columns, PART_TABLE_KILLED);
    }
    for (size_t i = 0; i < grid->count; i++) {
        const char *scope = grid->rows[i][PART_COLUMN_scope].text;
        if (scope && strcmp(scope, job_scope_names[SCOPE_JOB]) != 0)
            column_choice_add(&table->columns, PART_COLUMN_scope);
    }
}

static bool any_on_many_nodes(const struct part_sums *sums)
{
    bool is_any = false;
    for (size_t i = 0; i < sums->count; i++)
        is_any |= sums->items[i].nodes > 1 && !part_is_other(&sums->items[i].part);
    return is_any;
}

int part_table_make(struct part_table *table, const struct job_detail *detail, enum part_kind kind,
                    struct error *error)
{
    *table = (struct part_table){
        .grid.column_count = PART_TABLE_COLUMN_COUNT,
        .optional = "mean_cpus started_offset_ms processes rss_at_peak_bytes rss_at_oom_bytes "
                    "memory_limit_bytes cpus cpu_share where wall_ms cpu_efficiency"};
    for (size_t i = 0; i < PART_TABLE_COLUMN_COUNT; i++)
        table->grid.columns[i] = i < PART_COLUMN_COUNT ? &part_columns[i].field.column
                                                       : &extra_columns[i - PART_COLUMN_COUNT];
    const struct job *job = &detail->job;
    AUTO_PART_SUMS struct part_sums sums = {0};
    if (parts_sum(&detail->parts, kind, &sums) < 0)
        return error_no_memory(error);
    if (!sums.count || sums.count < part_kinds[kind].fewest_shown)
        return 0;
    int result = kind == PART_PROGRAM ? list_programs(table, &sums, job, error)
                 : kind == PART_PHASE || kind == PART_STEP
                     ? list_in_time_order(table, &sums, job, error)
                     : list_all(table, &sums, job, error);
    bool has_sums = any_on_many_nodes(&sums);
    bool has_many_nodes = has_sums || parts_count_of(&detail->parts, PART_NODE) > 1;
    choose_columns(table, kind, has_many_nodes);
    if (has_sums)
        NOTE(table, "On several nodes, memory is the highest node's, and %s the sum. ",
             kind == PART_PROGRAM ? "processes and CPU time are" : "CPU time is");
    else if (kind == PART_PHASE && (has_many_nodes || job->nodes > 1))
        NOTE(table, "A phase's figures are those of the node that marked it. ");
    table->note[span_trim(span_of(table->note)).length] = '\0';
    return result;
}
