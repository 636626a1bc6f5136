/* A source that is loaded again: a folder that has grown, a stale copy of it, a later export. */
#include <string.h>

#include "merge/merge.h"

static int compare_cells(enum cell_type type, union cell a, union cell b)
{
    bool a_is_known = cell_is_known(type, a);
    bool b_is_known = cell_is_known(type, b);
    if (!a_is_known || !b_is_known)
        return a_is_known - b_is_known;
    if (type == CELL_TEXT)
        return strcmp(a.text, b.text);
    if (cell_type_is_real(type))
        return (a.real > b.real) - (a.real < b.real);
    return (a.integer > b.integer) - (a.integer < b.integer);
}

static int compare_column(const struct job *a, const struct job *b, size_t column)
{
    return compare_cells(job_column(column)->type, job_get(a, column), job_get(b, column));
}

static bool jobs_are_equal(const struct job *a, const struct job *b)
{
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (compare_column(a, b, column) != 0)
            return false;
    }
    return a->tags.length == b->tags.length &&
           memcmp(a->tags.packed, b->tags.packed, a->tags.length) == 0;
}

bool imports_are_one_run(const struct record *a, const struct record *b)
{
    const struct job *x = &a->job;
    const struct job *y = &b->job;
    if (!a->is_import || !b->is_import || x->started_ms != y->started_ms ||
        strcmp(x->workflow_task, y->workflow_task) != 0)
        return false;
    if (x->workflow_task[0])
        return x->attempt == y->attempt && strcmp(x->workflow, y->workflow) == 0;
    /* An export numbers the attempts that it holds, so the start says more than the number. */
    return ids_meet(x->job_id, x->raw_job_id, y->job_id, y->raw_job_id) &&
           texts_agree(x->cluster, y->cluster) && texts_agree(x->scheduler, y->scheduler) &&
           (is_known(x->started_ms) || x->attempt == y->attempt);
}

static bool is_finished(const struct job *job)
{
    return job->state != STATE_UNKNOWN && job->state != STATE_RUNNING;
}

/* What a running job has used so far must not pass for what the finished one used. */
static job_column_set usage_columns(void)
{
    return metric_columns() |
           job_columns_named("wall_ms exit_status max_rss_bytes kernel_peak_bytes memory_source "
                             "cpu_source");
}

static void revise_import(struct job *job, const struct job *stored, const struct job *news)
{
    if (is_finished(news) && stored->state == STATE_RUNNING) {
        *job = *news;
        job_fill_columns(job, stored, ~usage_columns());
    } else if (is_finished(stored) && news->state == STATE_RUNNING) {
        job_fill_columns(job, news, ~usage_columns());
    } else {
        /* Use only grows, and an export with more columns or more steps finds more of it. */
        for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
            if (compare_column(news, job, column) > 0)
                job_set(job, column, job_get(news, column));
        }
        job->state = more_telling_state(stored->state, news->state);
    }
    job->attempt = MAX(stored->attempt, news->attempt);
    if (!stored->raw_job_id[0] != !news->raw_job_id[0])
        TEXT_COPY(job->job_id, (stored->raw_job_id[0] ? stored : news)->job_id);
}

/* Running and lost are both guesses about a monitor that has not said its last word. */
static bool has_last_word(const struct job *job)
{
    return is_finished(job) && job->state != STATE_LOST;
}

static bool is_stale(const struct job *news, const struct job *stored)
{
    if (is_known(news->exit_status) != is_known(stored->exit_status))
        return is_known(stored->exit_status);
    if (news->wall_ms != stored->wall_ms)
        return news->wall_ms < stored->wall_ms && has_last_word(news) <= has_last_word(stored);
    return has_last_word(news) < has_last_word(stored);
}

static void revise_monitor(struct job *job, const struct job *stored, const struct job *news)
{
    bool keeps_stored = is_stale(news, stored);
    const struct job *older = keeps_stored ? news : stored;
    if (!keeps_stored)
        *job = *news;
    job_fill_columns(job, older, ~job_columns_named("exit_status end_reason"));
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

bool record_revise(struct record *stored, const struct record *news)
{
    if (jobs_are_equal(&stored->job, &news->job))
        return false;
    struct job job = stored->job;
    if (stored->is_import)
        revise_import(&job, &stored->job, &news->job);
    else
        revise_monitor(&job, &stored->job, &news->job);
    if (jobs_are_equal(&job, &stored->job))
        return false;
    job.row_id = stored->job.row_id;
    stored->job = job;
    return true;
}
