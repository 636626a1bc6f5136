/* One source, heard twice. */
#include "merge/revise.h"

static int compare_column(const struct job *a, const struct job *b, enum column_id column)
{
    return cell_compare(job_column(column)->type, job_get(a, column), job_get(b, column));
}

static bool jobs_are_equal(const struct job *a, const struct job *b)
{
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (compare_column(a, b, column) != 0)
            return false;
    }
    return a->tags.length == b->tags.length &&
           memcmp(a->tags.packed, b->tags.packed, a->tags.length) == 0;
}

/* Whether its value is final only once the job has ended. */
static bool grows_while_running(enum column_id column)
{
    return job_columns[column].merge.role == ROLE_USE || column == COLUMN_wall_ms ||
           column == COLUMN_exit_status || column == COLUMN_scope || column == COLUMN_nodes_seen;
}

/* After an export without states has joined it, the state is marked as not that of its figures. */
static bool has_figures_so_far(const struct job *job)
{
    return job->state == STATE_RUNNING && !job_is_inferred(job, COLUMN_state);
}

/* Stated beats inferred. Then the higher wins, since an export with more steps finds more use. */
static int compare_exports(const struct job *a, const struct job *b, enum column_id column)
{
    int order = job_knows(a, column) - job_knows(b, column);
    if (!order)
        order = job_is_inferred(b, column) - job_is_inferred(a, column);
    /* The scope describes the memory. Of two scopes, "job" sorts first and is the better. */
    if (column == COLUMN_scope) {
        int by_memory = compare_exports(a, b, COLUMN_max_rss_bytes);
        return by_memory ? by_memory : order ? order : compare_column(b, a, column);
    }
    return order ? order : compare_column(a, b, column);
}

static const struct job *export_to_believe(const struct job *a, const struct job *b,
                                           enum column_id column)
{
    if (grows_while_running(column) && has_figures_so_far(a) != has_figures_so_far(b))
        return has_figures_so_far(a) ? b : a;
    enum column_id leader = job_columns[column].leader;
    int order =
        leader && job_columns[column].merge.role == ROLE_USE ? compare_exports(a, b, leader) : 0;
    return (order ? order : compare_exports(a, b, column)) >= 0 ? a : b;
}

void forget_wrong_guesses(struct job *import, int64_t nodes)
{
    struct column_set guessed = {0};
    for (enum column_id column = 0; import->inferred[0] && column < JOB_COLUMN_COUNT; column++)
        column_set_put(&guessed, column, job_is_inferred(import, column));
    import->inferred[0] = '\0';
    FOR_EACH_COLUMN (column, guessed) {
        if (nodes > 1 && job_columns[column].is_per_node)
            job_unset(import, column);
        job_mark_inferred(import, column);
    }
    if (!is_known(import->max_rss_bytes))
        import->memory_source = SOURCE_UNKNOWN;
}

void combine_exports(struct job *job, const struct job *other)
{
    const struct job own = *job;
    job->inferred[0] = '\0';
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (column == COLUMN_inferred || column == COLUMN_state)
            continue;
        const struct job *better = export_to_believe(&own, other, column);
        job_copy_column(job, better, column);
        if (job_is_inferred(better, column))
            job_mark_inferred(job, column);
    }
    job->state = more_telling_state(own.state, other->state);
    if (job->state == STATE_RUNNING && !(has_figures_so_far(&own) && has_figures_so_far(other)))
        job_mark_inferred(job, COLUMN_state);
    if (!own.raw_job_id[0] != !other->raw_job_id[0])
        TEXT_COPY(job->job_id, (own.raw_job_id[0] ? &own : other)->job_id);
    job_fill_tags(job, other);
    forget_wrong_guesses(job, job->nodes);
}

/* Running and lost are both guesses about a monitor that has not written its end. */
static bool has_written_end(const struct job *job)
{
    return job_is_finished(job) && job->state != STATE_LOST;
}

static bool is_stale(const struct job *incoming, const struct job *stored)
{
    if (is_known(incoming->exit_status) != is_known(stored->exit_status))
        return is_known(stored->exit_status);
    if (incoming->wall_ms != stored->wall_ms)
        return incoming->wall_ms < stored->wall_ms &&
               has_written_end(incoming) <= has_written_end(stored);
    return has_written_end(incoming) < has_written_end(stored);
}

static void revise_monitor(struct job *job, const struct job *stored, const struct job *incoming)
{
    bool keeps_stored = is_stale(incoming, stored);
    const struct job *older = keeps_stored ? incoming : stored;
    if (!keeps_stored)
        *job = *incoming;
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        bool is_of_the_end =
            column == COLUMN_exit_status || column == COLUMN_end_reason || column == COLUMN_state;
        if (!is_of_the_end && !job_knows(job, column))
            job_copy_column(job, older, column);
    }
    job_fill_tags(job, older);
    if (job_is_bare(job))
        return;
    /* A monitor's figures never fall, so a lower one comes from a damaged file. */
    job->max_rss_bytes = MAX(job->max_rss_bytes, older->max_rss_bytes);
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++) {
        if (job->wall_ms == older->wall_ms && job->state == older->state)
            job->totals[metric] = MAX(job->totals[metric], older->totals[metric]);
    }
}

bool record_revise(struct record *stored, const struct record *incoming)
{
    if (jobs_are_equal(&stored->job, &incoming->job))
        return false;
    struct job job = stored->job;
    if (stored->is_import)
        combine_exports(&job, &incoming->job);
    else
        revise_monitor(&job, &stored->job, &incoming->job);
    if (jobs_are_equal(&job, &stored->job))
        return false;
    job.row_id = stored->job.row_id;
    stored->job = job;
    return true;
}
