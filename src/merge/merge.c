/* One row from a group of records: the monitors' figures, then the facts, then the imports'. */
#include "merge/merge.h"

#include "merge/combine.h"
#include "merge/figures.h"
#include "merge/gpus.h"
#include "merge/monitors.h"
#include "merge/node.h"
#include "merge/outcome.h"
#include "merge/programs.h"
#include "merge/revise.h"
#include "merge/series.h"
#include "merge/steps.h"
#include "model/family.h"

struct group {
    struct record *const *monitors;
    size_t monitor_count;
    size_t count;            /* of all the records: the imports follow the monitors */
    const struct job *first; /* the monitor of the script, else the one that began first */
    struct job *imports;     /* one for each history, the batch system's first */
    size_t import_count;
};

static int gather(struct group *group, struct record *const *records, size_t count)
{
    for (; group->monitor_count < count && !records[group->monitor_count]->is_import;
         group->monitor_count++) {
        const struct job *job = &records[group->monitor_count]->job;
        if (!group->first || (group->first->watched && !job->watched))
            group->first = job;
    }
    if (group->monitor_count == count)
        return 0;
    group->imports = malloc((count - group->monitor_count) * sizeof *group->imports);
    if (!group->imports)
        return -ENOMEM;
    for (size_t i = group->monitor_count; i < count; i++) {
        struct job *last = group->import_count ? &group->imports[group->import_count - 1] : NULL;
        if (last && last->imported_from == records[i]->job.imported_from)
            combine_exports(last, &records[i]->job);
        else
            group->imports[group->import_count++] = records[i]->job;
    }
    return 0;
}

/* In the order in which they are believed. */
static const struct job *job_at(const struct group *group, size_t place)
{
    if (group->first && place-- == 0)
        return group->first;
    if (place < group->monitor_count)
        return &group->monitors[place]->job;
    place -= group->monitor_count;
    return place < group->import_count ? &group->imports[place] : NULL;
}

static void take_fact(struct job *row, const struct group *group, enum column_id column)
{
    enum column_role role = job_columns[column].merge.role;
    const struct job *best = NULL;
    const struct job *job;
    for (size_t place = 0; (job = job_at(group, place)); place++) {
        if (!job_knows(job, column))
            continue;
        if (!best ||
            (role == ROLE_ENGINE_FACT && job_is_in_workflow(job) && !job_is_in_workflow(best)) ||
            (role == ROLE_HIGHEST && cell_compare(job_column(column)->type, job_get(job, column),
                                                  job_get(best, column)) > 0))
            best = job;
    }
    if (best)
        job_copy_column(row, best, column);
}

/* A job that an array's task submitted takes itself for that task. The batch system knows better.
 */
static void take_stated_id(struct job *row, const struct job *import)
{
    static const enum column_id ids[] = {COLUMN_job_id, COLUMN_raw_job_id, COLUMN_array_id,
                                         COLUMN_array_index};
    if (sources[import->imported_from].kind != SOURCE_KIND_BATCH ||
        job_is_inferred(import, COLUMN_job_id) || strcmp(row->job_id, import->job_id) == 0)
        return;
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++)
        job_copy_column(row, import, ids[i]);
}

static void take_facts(struct job *row, const struct group *group)
{
    const struct job *job = job_at(group, 0);
    job_copy_column(row, job, COLUMN_job_id);
    job_copy_column(row, job, COLUMN_raw_job_id);
    job_copy_column(row, job, COLUMN_workflow_task);
    row->tags.length = 0;
    for (size_t place = 0; (job = job_at(group, place)); place++) {
        job_take_better_id(row, job);
        job_fill_tags(row, job);
    }
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        const struct merge_rule *rule = &job_columns[column].merge;
        if (rule->role != ROLE_OWN_RULE && !merge_rule_is_for_figures(rule))
            take_fact(row, group, column);
    }
    if (group->import_count)
        take_stated_id(row, &group->imports[0]);
    if (is_known(row->nodes))
        row->nodes = MAX(row->nodes, row->nodes_seen);
}

/* `stop --cylc-message` hands a monitor's figures to Cylc. Coming back, they are no second view. */
static bool repeats_a_monitor(const struct job *import, const struct group *group)
{
    for (size_t i = 0;
         sources[import->imported_from].may_repeat_monitor && i < group->monitor_count; i++) {
        const struct job *monitor = &group->monitors[i]->job;
        if ((is_known(import->max_rss_bytes) && import->max_rss_bytes == monitor->max_rss_bytes) ||
            (is_known(import->totals[METRIC_CPU]) &&
             import->totals[METRIC_CPU] == monitor->totals[METRIC_CPU]))
            return true;
    }
    return false;
}

static void discard_repeated_figures(struct group *group)
{
    for (size_t i = 0; i < group->import_count; i++) {
        struct job *import = &group->imports[i];
        bool is_repeat = repeats_a_monitor(import, group);
        for (enum column_id column = 0; is_repeat && column < JOB_COLUMN_COUNT; column++) {
            if (job_columns[column].merge.role == ROLE_USE)
                job_unset(import, column);
        }
    }
}

/* An export from while the job ran has only the time up to then. */
static const struct job *import_with_wall_time(const struct group *group)
{
    const struct job *best = NULL;
    for (size_t i = 0; i < group->import_count; i++) {
        const struct job *import = &group->imports[i];
        if (is_known(import->wall_ms) &&
            (!best || (best->state == STATE_RUNNING &&
                       (import->state != STATE_RUNNING || import->wall_ms > best->wall_ms))))
            best = import;
    }
    return best;
}

static void take_schedule(struct job_detail *detail, const struct job *schedule)
{
    struct job *row = &detail->job;
    /* An export from while the job ran may be older than what the monitors know. */
    if (schedule->state == STATE_RUNNING && schedule->wall_ms < row->wall_ms)
        return;
    if (is_known(schedule->started_ms) && is_known(row->started_ms))
        delay_detail(detail, period_offset_within_ms(job_period(row), job_period(schedule)));
    if (is_known(schedule->started_ms))
        row->started_ms = schedule->started_ms;
    row->wall_ms = schedule->wall_ms;
}

static void take_imports(struct job_detail *detail, const struct group *group)
{
    struct job *row = &detail->job;
    enum job_scope own_scope = row->scope;
    /* The batch system comes last here, since it has the last word. */
    for (size_t i = group->import_count; i-- > 0;)
        take_scheduler_outcome(row, &group->imports[i]);
    for (size_t i = 0; i < group->import_count; i++) {
        struct job *import = &group->imports[i];
        forget_wrong_guesses(import, row->nodes);
        /* The job has ended since this export, which therefore has only a piece of it. */
        if (import->state != STATE_RUNNING || !job_is_finished(row))
            continue;
        import->scope = SCOPE_PARTIAL;
        if (!group->monitor_count && i == 0 && is_known(import->max_rss_bytes))
            row->scope = SCOPE_PARTIAL;
    }
    bool took_cpu = take_imported_figures(row, group->imports, group->import_count);
    const struct job *schedule = import_with_wall_time(group);
    if (schedule && (took_cpu || !group->monitor_count || own_scope == SCOPE_PARTIAL ||
                     !is_known(row->wall_ms) ||
                     (is_known(row->monitored_ms) && row->monitored_ms < schedule->wall_ms)))
        take_schedule(detail, schedule);
    for (size_t i = 0; i < group->import_count && !is_known(row->started_ms); i++)
        row->started_ms = group->imports[i].started_ms;
    if (own_scope == SCOPE_SHARED && row->scope != SCOPE_SHARED)
        series_free(&detail->series);
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left;
    const struct part *b = right;
    int order;
    if (a->kind == PART_STEP && b->kind == PART_STEP)
        return steps_compare(a, b);
    if ((order = (int)a->kind - (int)b->kind) || (order = strverscmp(a->host, b->host)) ||
        (order = cell_compare(CELL_COUNT, a->started_offset_ms, b->started_offset_ms)))
        return order;
    return strverscmp(a->name, b->name);
}

static int finish_parts(struct job_detail *detail)
{
    int result = programs_add_other(detail);
    const struct job *row = &detail->job;
    for (size_t i = 0; i < detail->parts.count; i++) {
        struct part *part = &detail->parts.items[i];
        if (part->kind != PART_NODE)
            continue;
        if (row->state == STATE_LOST && part->scope == SCOPE_JOB)
            part->scope = SCOPE_PARTIAL;
        /* The job holds the node's CPUs for all its time, whether or not a step runs there. */
        double granted_ms = row->wall_ms > 0 ? part->cpus.real * (double)row->wall_ms : NAN;
        if (scope_rank(part->scope) == 0 && granted_ms > 0 && is_known(part->cpu_time_ms.integer))
            part->cpu_efficiency.real = (double)part->cpu_time_ms.integer / granted_ms;
    }
    if (detail->parts.count)
        qsort(detail->parts.items, detail->parts.count, sizeof(struct part), compare_parts);
    return result;
}

static int merge_group(struct group *group, enum merge_depth depth, struct job_detail *detail)
{
    struct job *row = &detail->job;
    if (group->monitor_count) {
        discard_repeated_figures(group);
        int result =
            measure_monitors(group->monitors, group->monitor_count, import_with_wall_time(group),
                             depth == MERGE_EVERYTHING, detail);
        if (result < 0)
            return result;
        take_monitors_outcome(row, group->first, group->monitors, group->monitor_count);
    } else {
        *row = group->imports[0];
    }
    if (group->monitor_count > 1)
        series_drop_zero_start(&detail->series);
    if (group->monitor_count + group->import_count > 1)
        take_facts(row, group);
    /* A monitor is also partial if its job went on without it, for a time that nobody knows. */
    if (row->scope == SCOPE_PARTIAL && job_was_monitored_throughout(row) &&
        !import_with_wall_time(group))
        row->monitored_ms = UNKNOWN;
    struct gpu_sources of_gpus = {job_misses_nodes(row), row->totals[METRIC_GPU_MEMORY],
                                  group->imports, group->import_count};
    if (group->monitor_count && job_misses_nodes(row) && scope_rank(row->scope) == 0)
        row->scope = SCOPE_PARTIAL;
    if (group->monitor_count + group->import_count > 1)
        take_imports(detail, group);
    if (row->state == STATE_LOST && row->scope == SCOPE_JOB)
        row->scope = SCOPE_PARTIAL;
    family_from_slurm(row, "");
    if (steps_take_imported(detail, group->monitors, group->count) < 0)
        return -ENOMEM;
    int result = finish_parts(detail);
    if (group->monitor_count)
        settle_gpus_and_energy(detail, &of_gpus);
    return result;
}

int merge_records(struct record *const *records, size_t count, enum merge_depth depth,
                  struct job_detail *detail)
{
    struct group group = {records, .count = count};
    int result = gather(&group, records, count);
    if (result == 0)
        result = merge_group(&group, depth, detail);
    for (size_t i = 0; i < count; i++)
        detail->notes.has_unknown |= records[i]->has_unknown;
    free(group.imports);
    return result;
}

static const struct part *node_named(const struct part_list *parts, const char *host)
{
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].kind == PART_NODE && strcmp(parts->items[i].name, host) == 0)
            return &parts->items[i];
    }
    return NULL;
}

int merge_one_node(struct record *const *records, size_t count, const char *host,
                   struct job_detail *detail)
{
    AUTO_FREE struct record **on_host = calloc(count, sizeof(struct record *));
    AUTO_DETAIL struct job_detail whole;
    job_detail_clear(&whole);
    int result = on_host ? merge_records(records, count, MERGE_ROW_AND_PARTS, &whole) : -ENOMEM;
    if (result < 0)
        return result;
    size_t on_host_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!records[i]->is_import && strcmp(records[i]->job.host, host) == 0)
            on_host[on_host_count++] = records[i];
    }
    const struct part *node = node_named(&whole.parts, host);
    if (!node || !on_host_count)
        return -ENOENT;
    result = measure_monitors(on_host, on_host_count, NULL, true, detail);
    delay_detail(detail, MAX(node->started_offset_ms.integer, 0));
    struct job *job = &detail->job;
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        bool is_the_nodes = merge_rule_is_for_figures(&job_columns[column].merge) ||
                            column == COLUMN_host || column == COLUMN_nodes_seen;
        if (!is_the_nodes)
            job_copy_column(job, &whole.job, column);
    }
    job->tags = whole.job.tags;
    job->scope = node->scope;
    for (size_t i = 0; i < detail->parts.count; i++) {
        if (detail->parts.items[i].kind == PART_NODE)
            detail->parts.items[i].scope = node->scope;
    }
    if (result == 0)
        result = finish_parts(detail);
    settle_gpus_and_energy(detail,
                           &(struct gpu_sources){.memory_bytes = job->totals[METRIC_GPU_MEMORY]});
    return result;
}
