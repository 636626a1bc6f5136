/* One row from a group of records: monitors into nodes, nodes into a job, then the imports. */
#include <string.h>

#include "merge/merge.h"

#define COLUMNS(names) job_columns_named(names)
#define IDENTITY_COLUMNS \
    "name scheduler cluster workflow cycle array_index user host time_limit_ms workflow_task"
#define STALL_COLUMNS "stalled_ms stalls last_stall_offset_ms last_stall_ms stall_cause"

/* Looking columns up by name is slow, and a job can have thousands of records. */
static const struct column_sets {
    job_column_set identity, stall, memory, cpu, limits;
} * column_sets(void)
{
    static struct column_sets sets;
    if (!sets.identity) {
        sets.stall = COLUMNS(STALL_COLUMNS);
        sets.memory =
            COLUMNS("max_rss_bytes max_rss_sampled_bytes kernel_peak_bytes memory_source");
        sets.cpu = COLUMNS("cpu_time_ms cpu_user_ms cpu_system_ms cpu_source");
        sets.limits = COLUMNS("cpus cpu_quota memory_limit_bytes oom_limit");
        sets.identity = COLUMNS(IDENTITY_COLUMNS);
    }
    return &sets;
}

static int scope_rank(enum job_scope scope)
{
    static const int ranks[] = {
        [SCOPE_JOB] = 0, [SCOPE_UNKNOWN] = 1, [SCOPE_PARTIAL] = 2, [SCOPE_SHARED] = 3};
    return ranks[scope];
}

static int compare_by_node(const void *left, const void *right)
{
    const struct job *a = &(*(struct record *const *)left)->job;
    const struct job *b = &(*(struct record *const *)right)->job;
    int order;
    if ((order = strverscmp(a->host, b->host)) ||
        (order = scope_rank(a->scope) - scope_rank(b->scope)) ||
        (order = (a->wall_ms < b->wall_ms) - (a->wall_ms > b->wall_ms)))
        return order;
    return strcmp(a->source_id, b->source_id);
}

void sort_by_node(struct record **monitors, size_t count)
{
    qsort(monitors, count, sizeof(struct record *), compare_by_node);
}

bool metric_adds_over_nodes(enum metric metric)
{
    /* Pressure is a share of the wall time, which does not grow with the nodes. */
    return metrics[metric].fold == FOLD_TOTAL &&
           metrics[metric].v2.controller != CONTROLLER_PRESSURE;
}

/* Moves the start, and with it what is measured from there. */
static void set_span(struct job *job, struct time_span span)
{
    if (is_known(job->last_stall_offset_ms) && is_known(job->started_ms))
        job->last_stall_offset_ms =
            add_known(job->last_stall_offset_ms, MAX(job->started_ms - span.first_ms, 0));
    job->started_ms = span.first_ms;
    job->wall_ms = span.last_ms - span.first_ms;
}

static void widen(struct job *job, const struct job *other)
{
    if (is_known(job->started_ms) && is_known(other->started_ms) &&
        (is_known(job->wall_ms) || is_known(other->wall_ms)))
        set_span(job, span_union(job_span(job), job_span(other)));
}

/* Two monitors on one node saw the same use, so nothing adds up. */
static void add_view(struct job *node, const struct job *view)
{
    if (view->max_rss_bytes > node->max_rss_bytes) {
        node->max_rss_bytes = view->max_rss_bytes;
        node->memory_source = view->memory_source;
    }
    if (view->totals[METRIC_CPU] > node->totals[METRIC_CPU])
        node->cpu_source = view->cpu_source;
    node->kernel_peak_bytes = MAX(node->kernel_peak_bytes, view->kernel_peak_bytes);
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++)
        node->totals[metric] = MAX(node->totals[metric], view->totals[metric]);
    job_fill_columns(node, view, column_sets()->limits);
    widen(node, view);
}

/* Returns how many records that node has. */
static size_t fold_node(struct record *const *monitors, size_t count, struct job *node)
{
    *node = monitors[0]->job;
    size_t taken = 1;
    for (; taken < count && strcmp(monitors[taken]->job.host, node->host) == 0; taken++) {
        if (monitors[taken]->job.scope == node->scope)
            add_view(node, &monitors[taken]->job);
    }
    return taken;
}

static void add_node_cpus(struct job *job, const struct job *node)
{
    if (!is_known(node->totals[METRIC_CPU]))
        return; /* its CPUs would count as idle */
    if (!is_known(job->totals[METRIC_CPU])) {
        job->cpus = job->cpu_quota = 0;
        job->cpu_source = node->cpu_source;
    }
    job->cpus += node->cpus;
    job->cpu_quota += node->cpu_quota;
}

static void add_node(struct job *job, struct job *node)
{
    if (node->max_rss_bytes > job->max_rss_bytes) {
        job->max_rss_bytes = node->max_rss_bytes;
        job->memory_source = node->memory_source;
        job->memory_limit_bytes = node->memory_limit_bytes;
    }
    job->kernel_peak_bytes = MAX(job->kernel_peak_bytes, node->kernel_peak_bytes);
    add_node_cpus(job, node);
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++) {
        int64_t *total = &job->totals[metric];
        *total = metric_adds_over_nodes(metric) ? add_known(*total, node->totals[metric])
                                                : MAX(*total, node->totals[metric]);
    }
    if (!job->oom_limit)
        job->oom_limit = node->oom_limit;
    if (scope_rank(node->scope) > scope_rank(job->scope))
        job->scope = node->scope;
    job->nodes_seen = add_known(MAX(job->nodes_seen, 1), MAX(node->nodes_seen, 1));
    widen(job, node);
    widen(node, job);
    /* One idle node is no stall while another works. */
    if (is_known(node->stalled_ms) &&
        (!is_known(job->stalled_ms) || node->stalled_ms < job->stalled_ms))
        job_copy_columns(job, node, column_sets()->stall);
}

static bool saw_script_end(const struct job *job)
{
    return job->end_reason == END_PROCESS_EXIT || job->end_reason == END_STOP;
}

static bool tells_more_of_the_end(const struct job *a, const struct job *b)
{
    if (is_known(a->exit_status) != is_known(b->exit_status))
        return is_known(a->exit_status);
    if (a->state != b->state)
        return more_telling_state(a->state, b->state) == a->state;
    /* The monitors of other nodes are ended by a signal even when all went well. */
    return saw_script_end(a) && !saw_script_end(b);
}

/* `monitors` are in the order of their starts. */
static void fold_outcome(struct record *const *monitors, size_t count, struct job *row)
{
    const struct job *first = &monitors[0]->job;
    const struct job *witness = first;
    const struct job *running = NULL;
    bool saw_oom = false;
    for (size_t i = 0; i < count; i++) {
        const struct job *job = &monitors[i]->job;
        if (tells_more_of_the_end(job, witness))
            witness = job;
        if (!running && job->state == STATE_RUNNING)
            running = job;
        saw_oom |= job->state == STATE_OOM;
    }
    /* A status ends the job, unless it was one task's and the first monitor has outlived it. */
    bool first_outlives = running == first && job_span(first).last_ms > job_span(witness).last_ms;
    if (running && (!is_known(witness->exit_status) || first_outlives))
        witness = running;
    row->state = saw_oom && witness->state == STATE_FAILED ? STATE_OOM : witness->state;
    row->exit_status = witness->exit_status;
    row->end_reason = witness->end_reason;
}

/* Of an array task's two ids, the one that the scheduler shows comes with the raw one beside it. */
static void fill_identity(struct job *row, const struct job *job)
{
    bool knows_better =
        job->raw_job_id[0] ? !row->raw_job_id[0] : strcmp(row->job_id, row->workflow_task) == 0;
    if (knows_better && job->job_id[0]) {
        TEXT_COPY(row->job_id, job->job_id);
        TEXT_COPY(row->raw_job_id, job->raw_job_id);
    }
    job_fill_columns(row, job, column_sets()->identity);
    job_fill_tags(row, job);
    row->nodes = MAX(row->nodes, job->nodes);
}

static void fold_monitors(struct record **monitors, size_t count, struct job *row)
{
    struct job story = monitors[0]->job;
    for (size_t i = 1; i < count; i++)
        fill_identity(&story, &monitors[i]->job);
    fold_outcome(monitors, count, &story);

    sort_by_node(monitors, count);
    for (size_t next = fold_node(monitors, count, row); next < count;) {
        struct job node;
        next += fold_node(monitors + next, count - next, &node);
        add_node(row, &node);
    }
    job_copy_columns(row, &story,
                     column_sets()->identity |
                         COLUMNS("job_id raw_job_id nodes state exit_status end_reason"));
    row->tags = story.tags;
    if (is_known(row->nodes))
        row->nodes = MAX(row->nodes, row->nodes_seen);
}

static void take_scheduler_outcome(struct job *row, const struct job *import)
{
    bool import_is_final = import->state != STATE_UNKNOWN && import->state != STATE_RUNNING;
    bool row_is_open = row->state == STATE_RUNNING || row->state == STATE_LOST;
    if (!import_is_final) {
        if (!row->state)
            row->state = import->state;
        return;
    }
    if (import->state == STATE_ENDED && row->state && !row_is_open)
        return;
    /* The monitor missed the rest of the job, so its figures are only a part. */
    bool is_monitored = source_is_monitor(row->memory_source) || source_is_monitor(row->cpu_source);
    if ((is_monitored || row_is_open) && row->scope == SCOPE_JOB && is_known(import->started_ms) &&
        job_span(import).last_ms - job_span(row).last_ms > 3 * (int64_t)HEARTBEAT_MS)
        row->scope = SCOPE_PARTIAL;
    bool was_killed = row->state == STATE_OOM || row->totals[METRIC_OOM_KILLS] > 0;
    enum job_state state = import->state == STATE_FAILED && was_killed ? STATE_OOM : import->state;
    if (is_known(import->exit_status) || (state == STATE_SUCCEEDED) != (row->exit_status == 0))
        row->exit_status = import->exit_status;
    row->state = state;
}

/* Figures that belong together come from one source. */
static void take_missing_figures(struct job *row, const struct job *import)
{
    const struct column_sets *sets = column_sets();
    if (!is_known(row->max_rss_bytes) && is_known(import->max_rss_bytes))
        job_copy_columns(row, import, sets->memory);
    if (!is_known(row->totals[METRIC_CPU]) && is_known(import->totals[METRIC_CPU])) {
        job_copy_columns(row, import, sets->cpu);
        if (is_known(import->started_ms) && is_known(import->wall_ms))
            set_span(row, job_span(import));
        if (!isnan(import->cpus) || row->nodes_seen < row->nodes)
            row->cpus = import->cpus;
    }
    job_fill_columns(row, import, COLUMNS("started wall_ms memory_limit_bytes scope nodes_seen"));
    /* An import's sums cover every node. */
    if (!(row->nodes_seen < row->nodes))
        job_fill_columns(row, import,
                         COLUMNS("cpus") | (metric_columns() & ~sets->memory & ~sets->cpu));
}

void fold_records(struct record **records, size_t count, struct job *row)
{
    size_t monitors = 0;
    while (monitors < count && !records[monitors]->is_import)
        monitors++;
    if (monitors > 1)
        fold_monitors(records, monitors, row);
    else
        *row = records[0]->job;
    for (size_t i = MAX(monitors, 1); i < count; i++) {
        const struct job *import = &records[i]->job;
        fill_identity(row, import);
        take_missing_figures(row, import);
        /* A batch system knows the job by the wrapper that the engine submitted. */
        if (!monitors && import->workflow_task[0] && !records[0]->job.workflow_task[0]) {
            row->attempt = import->attempt;
            if (import->name[0])
                TEXT_COPY(row->name, import->name);
        }
    }
    /* The batch system comes last here, since it has the last word. */
    for (size_t i = count; count > 1 && i-- > monitors;)
        take_scheduler_outcome(row, &records[i]->job);
}
