/* jobmon top: reads the running jobs from their folders. */
#include <limits.h>
#include <string.h>

#include "analysis/findings/findings.h"
#include "base/clock.h"
#include "cli/commands/top/top.h"
#include "merge/match.h"
#include "render/chart.h"
#include "spool/reader.h"

static const enum column_id shown_columns[] = {
    COLUMN_job_id,      COLUMN_attempt,       COLUMN_step,
    COLUMN_name,        COLUMN_cluster,       COLUMN_workflow,
    COLUMN_user,        COLUMN_host,          COLUMN_started,
    COLUMN_wall_ms,     COLUMN_time_limit_ms, COLUMN_cpus,
    COLUMN_cpu_time_ms, COLUMN_max_rss_bytes, COLUMN_memory_limit_bytes,
    COLUMN_oom_kills,   COLUMN_stalled_ms,    COLUMN_scope,
};

/* These follow the job's columns. */
enum {
    RSS,
    MEMORY_SHARE,
    CPU_RATE,
    FINDINGS,
    OF_GPUS,
    GPU_RATE = OF_GPUS + 8,
    GPU_MEMORY,
    GPU_POWER,
    OF_REQUEST,
    PLACE_IN_QUEUE = OF_REQUEST + 4,
    OWN_COLUMN_COUNT,
};

/* No column may move, so the job's later ones lie among top's own. */
static const enum column_id later_columns[OWN_COLUMN_COUNT] = {
    [OF_GPUS] = COLUMN_gpus,
    COLUMN_gpu_model,
    COLUMN_gpu_efficiency,
    COLUMN_max_gpu_memory_bytes,
    COLUMN_gpu_memory_limit_bytes,
    COLUMN_gpu_energy_j,
    COLUMN_node_energy_j,
    COLUMN_gpu_busy_ms,
    [OF_REQUEST] = COLUMN_account,
    COLUMN_partition,
    COLUMN_qos,
    COLUMN_array_id,
};

static const struct column own_columns[OWN_COLUMN_COUNT] = {
    {"rss_bytes", "NOW", CELL_BYTES, "memory at the latest poll"},
    {"memory_share", "MEM%", CELL_RATIO, "that over the limit"},
    {"cpu_rate", "BUSY", CELL_REAL, "the CPUs in use at the latest poll"},
    {"findings", "FINDINGS", CELL_TEXT, "their kinds, the gravest first, separated by commas"},
    [GPU_RATE] = {"gpu_rate", "GPUS BUSY", CELL_REAL, "the GPUs in use of late"},
    {"gpu_memory_bytes", "GPU NOW", CELL_BYTES, "memory on the fullest GPU of late"},
    {"gpu_power_w", "GPU WATTS", CELL_REAL, "the power that the GPUs have drawn of late"},
    [PLACE_IN_QUEUE] = {"", "", CELL_COUNT},
};

void top_scan_init(struct top_scan *scan, const struct invocation *invocation)
{
    struct grid *grid = &scan->grid;
    scan->invocation = invocation;
    for (size_t i = 0; i < ARRAY_LENGTH(shown_columns); i++)
        grid->columns[grid->column_count++] = job_column(shown_columns[i]);
    for (size_t i = 0; i < OWN_COLUMN_COUNT; i++)
        grid->columns[grid->column_count++] =
            own_columns[i].name ? &own_columns[i] : job_column(later_columns[i]);
    scan->public_count = grid->column_count - 1;
}

/* While nothing changes, a monitor writes only its heartbeat, so the record's wall time lags. */
static int64_t wall_now_ms(const struct job *job)
{
    if (job->started_ms < 0 || job->wall_ms < 0)
        return job->wall_ms;
    int64_t by_clock_ms = clock_realtime_ms() - job->started_ms;
    return MIN(MAX(by_clock_ms, job->wall_ms), add_known(job->wall_ms, HEARTBEAT_MS));
}

/* Over the last seconds of the series. NAN once the job's figure is unknown: it is stale then. */
static double of_late(const struct job_detail *detail, enum metric metric)
{
    const struct series *series = &detail->series;
    for (size_t i = series->count; is_known(detail->job.totals[metric]) && i-- > 0;) {
        double at_ms = (double)series->points[i].offset_ms;
        /* Thinning can move a GPU's reading by 5 s, which a short span would show as a swing. */
        double span_ms = at_ms < 10 * MINUTE_MS ? 15 * SECOND_MS : 2 * MINUTE_MS;
        if (metrics[metric].fold == FOLD_PEAK)
            span_ms = 1;
        if (sample_has(&series->points[i].sample, metric))
            return chart_value(series, metric, fmax(at_ms - span_ms, 0), at_ms);
    }
    return NAN;
}

static void fill_gpu_cells(const struct job_detail *detail, union cell own[OWN_COLUMN_COUNT])
{
    double bytes = of_late(detail, METRIC_GPU_MEMORY);
    own[GPU_RATE].real = of_late(detail, METRIC_GPU_BUSY);
    own[GPU_MEMORY].integer = isnan(bytes) ? UNKNOWN : (int64_t)fmin(bytes, 0x1p62);
    own[GPU_POWER].real = of_late(detail, METRIC_GPU_ENERGY);
}

static int add_job(struct top_scan *scan, const struct job_detail *detail, struct error *error)
{
    struct grid *grid = &scan->grid;
    const struct job *job = &detail->job;
    struct findings findings;
    char kinds[FINDINGS_MAX * 24] = "";
    findings_of_job(job, &detail->series, &detail->parts, &scan->invocation->settings.findings,
                    &findings);
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        /* An alert on `stalled` must end when the job goes on. */
        bool is_over = strcmp(finding->kind, "stalled") == 0 && !finding->is_failure;
        text_append(kinds, sizeof kinds, "%s%s%s", i ? "," : "", finding->kind,
                    is_over ? "-earlier" : "");
    }
    union cell cells[GRID_MAX_COLUMNS];
    size_t first_own = grid->column_count - OWN_COLUMN_COUNT;
    for (size_t i = 0; i < first_own; i++)
        cells[i] = job_get(job, shown_columns[i]);
    cells[grid_find(grid, span_of("wall_ms"))].integer = wall_now_ms(job);
    union cell *own = cells + first_own;
    for (size_t i = 0; i < OWN_COLUMN_COUNT; i++) {
        if (!own_columns[i].name)
            own[i] = job_get(job, later_columns[i]);
    }
    own[RSS].integer = detail->rss_bytes;
    own[MEMORY_SHARE].real = is_known(detail->rss_bytes) && job->memory_limit_bytes > 0
                                 ? (double)detail->rss_bytes / (double)job->memory_limit_bytes
                                 : NAN;
    own[CPU_RATE].real = detail->cpu_rate;
    own[FINDINGS].text = *kinds ? kinds : NULL;
    fill_gpu_cells(detail, own);
    own[PLACE_IN_QUEUE].integer = (int64_t)scan->jobs.length;
    if (job_queue_add(&scan->jobs, job) < 0)
        return error_no_memory(error);
    return grid_add(grid, cells, error);
}

static void note_problem(void *context, const char *message)
{
    struct top_scan *scan = context;
    if (!scan->problem_count++)
        TEXT_COPY(scan->first_problem.text, message);
}

static bool is_wanted(const struct top_scan *scan, struct job *job)
{
    family_settle(&scan->invocation->settings.families, job);
    return job->state == STATE_RUNNING && job_filter_matches(&scan->filter, job);
}

static int visit_folder(void *context, const struct job_folder *folder, struct error *error)
{
    struct top_scan *scan = context;
    struct job_detail detail;
    job_detail_clear(&detail);
    int result = spool_read(folder, SPOOL_SUMMARY, &detail, error);
    if (result == 0 && is_wanted(scan, &detail.job)) {
        job_detail_free(&detail);
        result = spool_read(folder, SPOOL_SERIES, &detail, error);
    }
    if (result == 0 && is_wanted(scan, &detail.job) &&
        job_filter_matches_findings(&scan->filter, &detail)) {
        result = add_job(scan, &detail, error);
    } else if (result < 0 && result != -ENOMEM) {
        if (result != -EAGAIN && result != -ENOENT)
            note_problem(scan, error->text);
        result = 0;
    }
    job_detail_free(&detail);
    return result;
}

static void read_record(const struct top_scan *scan, size_t row, struct record *record)
{
    record_reset(record, false);
    int64_t place = scan->grid.rows[row][ARRAY_LENGTH(shown_columns) + PLACE_IN_QUEUE].integer;
    job_queue_read(&scan->jobs, (size_t)place, &record->job);
    record_normalise(record);
    /* Both run, so a record that has not been written of late is no sign of another run. */
    record->job.wall_ms = MAX(wall_now_ms(&record->job), 0) + HEARTBEAT_MS;
}

/* Whether one of the rows before `kept` is the same job on the same host. */
static bool is_repeat(const struct top_scan *scan, size_t row, size_t kept)
{
    enum {
        MOST_COMPARED = 16
    };
    struct record record;
    struct record earlier;
    read_record(scan, row, &record);
    for (size_t i = kept; i-- > kept - MIN(kept, MOST_COMPARED);) {
        read_record(scan, i, &earlier);
        if (strcmp(record.job.job_id, earlier.job.job_id) != 0 ||
            strcmp(record.job.host, earlier.job.host) != 0)
            break;
        if (monitors_are_one_job(&earlier, &record))
            return true;
    }
    return false;
}

/* Of a job's monitors on one host, keeps the one with the best scope that has seen the most. */
static void drop_repeats(struct top_scan *scan)
{
    static const struct {
        const char *name;
        bool descending;
    } keys[] = {{"job_id"}, {"host"}, {"step"}, {"scope"}, {"max_rss_bytes", true}, {"started"}};
    struct grid *grid = &scan->grid;
    struct grid_order order = {.count = ARRAY_LENGTH(keys)};
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        order.keys[i].column = (size_t)grid_find(grid, span_of(keys[i].name));
        order.keys[i].descending = keys[i].descending;
    }
    grid_sort(grid, &order);
    size_t kept = 0;
    for (size_t i = 0; i < grid->count; i++) {
        union cell *row = grid->rows[i];
        if (is_repeat(scan, i, kept))
            continue;
        grid->rows[i] = grid->rows[kept];
        grid->rows[kept++] = row;
    }
    grid_keep(grid, kept);
    job_queue_free(&scan->jobs);
}

int top_scan_run(struct top_scan *scan, struct error *error)
{
    const struct invocation *invocation = scan->invocation;
    struct spool_visitor visitor = {NULL, visit_folder, note_problem, scan,
                                    .wants_only_running = true};
    grid_clear(&scan->grid);
    scan->problem_count = 0;
    int result = 0;
    for (size_t i = 0; i < invocation->operand_count && result == 0; i++)
        result = spool_walk(invocation->operands[i], &visitor, error);
    if (!invocation->operand_count) {
        char root[PATH_MAX];
        result = spool_search_root(invocation->settings.spool_dir, root, sizeof root, error);
        if (result == 0 && (result = spool_walk(root, &visitor, error)) == -ENOENT)
            result = 0; /* no job has run yet */
    }
    drop_repeats(scan);
    return result;
}
