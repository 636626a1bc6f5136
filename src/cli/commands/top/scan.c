/* jobmon top: reads the running jobs from their folders. */
#include <limits.h>
#include <string.h>

#include "analysis/findings/findings.h"
#include "base/array.h"
#include "base/clock.h"
#include "cli/commands/top/top.h"
#include "spool/reader.h"

#define JOB_COLUMNS                                                                           \
    "job_id attempt step name cluster workflow user host started wall_ms time_limit_ms cpus " \
    "cpu_time_ms max_rss_bytes memory_limit_bytes oom_kills stalled_ms scope"

/* These follow the job's columns. */
enum {
    RSS,
    MEMORY_SHARE,
    CPU_RATE,
    FINDINGS,
    IDENTITY,
    OWN_COLUMN_COUNT,
};

static const struct column own_columns[OWN_COLUMN_COUNT] = {
    {"rss_bytes", "NOW", CELL_BYTES, "memory at the latest poll"},
    {"memory_share", "MEM%", CELL_RATIO, "that over the limit"},
    {"cpu_rate", "BUSY", CELL_REAL, "the CPUs in use at the latest poll"},
    {"findings", "FINDINGS", CELL_TEXT, "their kinds, the gravest first, separated by commas"},
    {"", "", CELL_COUNT},
};

struct walk {
    struct top_scan *scan;
    char last_path[PATH_MAX];
};

void top_scan_init(struct top_scan *scan, const struct invocation *invocation)
{
    struct grid *grid = &scan->grid;
    struct span name;
    scan->invocation = invocation;
    for (struct span rest = span_of(JOB_COLUMNS); span_split(&rest, ' ', &name);)
        grid->columns[grid->column_count++] = job_column((size_t)job_column_find(name));
    for (size_t i = 0; i < OWN_COLUMN_COUNT; i++)
        grid->columns[grid->column_count++] = &own_columns[i];
    scan->public_count = grid->column_count - 1;
}

/* The same for monitors that measure the same thing. */
static int64_t identity_of(const struct job *job)
{
    const char *parts[] = {job->job_id,  job->step,
                           job->cluster, job->host,
                           job->cgroup,  job->id_is_generated == 1 ? job->source_id : ""};
    uint64_t hash = hash_bytes(HASH_START, &job->attempt, sizeof job->attempt);
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        hash = hash_bytes(hash, parts[i], strlen(parts[i]) + 1);
    return (int64_t)(hash >> 1);
}

/* While nothing changes, a monitor writes only its heartbeat, so the record's wall time lags. */
static int64_t wall_now_ms(const struct job *job)
{
    if (job->started_ms < 0 || job->wall_ms < 0)
        return job->wall_ms;
    int64_t by_clock_ms = clock_realtime_ms() - job->started_ms;
    return MIN(MAX(by_clock_ms, job->wall_ms), add_known(job->wall_ms, HEARTBEAT_MS));
}

static int add_job(struct top_scan *scan, const struct job_detail *detail, struct error *error)
{
    struct grid *grid = &scan->grid;
    const struct job *job = &detail->job;
    struct findings findings;
    char kinds[FINDINGS_MAX * 24] = "";
    findings_of_job(job, &detail->series, &scan->invocation->settings.findings, &findings);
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
        cells[i] = job_get(job, (size_t)job_column_find(span_of(grid->columns[i]->name)));
    cells[grid_find(grid, span_of("wall_ms"))].integer = wall_now_ms(job);
    union cell *own = cells + first_own;
    own[RSS].integer = detail->rss_bytes;
    own[MEMORY_SHARE].real = is_known(detail->rss_bytes) && job->memory_limit_bytes > 0
                                 ? (double)detail->rss_bytes / (double)job->memory_limit_bytes
                                 : NAN;
    own[CPU_RATE].real = detail->cpu_rate;
    own[FINDINGS].text = *kinds ? kinds : NULL;
    own[IDENTITY].integer = identity_of(job);
    return grid_add(grid, cells, error);
}

static int compare_fingerprints(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static bool is_finished(void *context, const char *path, uint64_t fingerprint)
{
    const struct top_scan *scan = ((struct walk *)context)->scan;
    (void)path;
    return scan->finished_sorted && bsearch(&fingerprint, scan->finished, scan->finished_sorted,
                                            sizeof fingerprint, compare_fingerprints);
}

static int remember_finished(struct walk *walk, const struct job_folder *folder,
                             struct error *error)
{
    struct top_scan *scan = walk->scan;
    struct span last = span_of(walk->last_path);
    bool holds_jobs = span_skip_prefix(&last, folder->path) && span_skip_prefix(&last, "/");
    if (holds_jobs || is_finished(walk, folder->path, folder->fingerprint))
        return 0;
    if (ARRAY_RESERVE(scan->finished, scan->finished_capacity, scan->finished_count + 1) < 0)
        return error_no_memory(error);
    scan->finished[scan->finished_count++] = folder->fingerprint;
    return 0;
}

static void note_problem(void *context, const char *message)
{
    struct top_scan *scan = ((struct walk *)context)->scan;
    if (!scan->problem_count++)
        TEXT_COPY(scan->first_problem.text, message);
}

static bool is_wanted(const struct top_scan *scan, const struct job *job)
{
    return job->state == STATE_RUNNING && job_filter_matches(&scan->filter, job);
}

static int visit_folder(void *context, const struct job_folder *folder, struct error *error)
{
    struct walk *walk = context;
    struct job_detail detail;
    job_detail_clear(&detail);
    int result = spool_read(folder, SPOOL_SUMMARY, &detail, error);
    if (result == 0 && is_wanted(walk->scan, &detail.job)) {
        job_detail_free(&detail);
        result = spool_read(folder, SPOOL_SERIES, &detail, error);
    }
    if (result == 0 && is_wanted(walk->scan, &detail.job)) {
        result = add_job(walk->scan, &detail, error);
    } else if (result == 0 && spool_job_is_final(&detail.job)) {
        result = remember_finished(walk, folder, error);
    } else if (result < 0 && result != -ENOMEM) {
        if (result != -EAGAIN && result != -ENOENT)
            note_problem(walk, error->text);
        result = 0;
    }
    TEXT_COPY(walk->last_path, folder->path);
    job_detail_free(&detail);
    return result;
}

/* Of several monitors of one thing, keeps the one that has seen the most. */
static void drop_repeats(struct grid *grid)
{
    size_t identity = grid->column_count - OWN_COLUMN_COUNT + IDENTITY;
    size_t started = (size_t)grid_find(grid, span_of("started"));
    size_t peak = (size_t)grid_find(grid, span_of("max_rss_bytes"));
    grid_sort(grid, &(struct grid_order){{{identity}, {peak, true}, {started}}, 3});
    size_t kept = 0;
    for (size_t i = 0; i < grid->count; i++) {
        union cell *row = grid->rows[i];
        if (kept && row[identity].integer == grid->rows[kept - 1][identity].integer)
            continue;
        grid->rows[i] = grid->rows[kept];
        grid->rows[kept++] = row;
    }
    grid_keep(grid, kept);
}

int top_scan_run(struct top_scan *scan, struct error *error)
{
    const struct invocation *invocation = scan->invocation;
    struct walk walk = {scan, ""};
    struct spool_visitor visitor = {is_finished, visit_folder, note_problem, &walk};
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
    if (scan->finished_count)
        qsort(scan->finished, scan->finished_count, sizeof *scan->finished, compare_fingerprints);
    scan->finished_sorted = scan->finished_count;
    drop_repeats(&scan->grid);
    return result;
}

void top_scan_free(struct top_scan *scan)
{
    grid_clear(&scan->grid);
    free(scan->finished);
}
