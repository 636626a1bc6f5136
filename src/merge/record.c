/* What the merge rules ask about one record. */
#include "merge/record.h"

#include <string.h>

#define ALL_TIME_MS (4 * LAST_INSTANT_MS)

static job_column_set number_columns(void)
{
    static job_column_set numbers;
    if (!numbers) {
        for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
            if (job_column(column)->type != CELL_TEXT && !job_column_is_derived(column))
                numbers |= UINT64_C(1) << column;
        }
    }
    return numbers;
}

void record_normalise(struct record *record)
{
    struct job *job = &record->job;
    FOR_EACH_COLUMN(column, number_columns())
    {
        enum cell_type type = job_column(column)->type;
        union cell cell = job_get(job, column);
        if (cell_is_known(type, cell) && !cell_is_possible(type, cell))
            job_unset(job, column);
    }
    job->row_id = 0;
    job->attempt = MAX(job->attempt, 1);
    if (strcmp(job->raw_job_id, job->job_id) == 0)
        job->raw_job_id[0] = '\0';
    if (record->is_import)
        job->source_id[0] = job->step[0] = '\0';
}

enum record_origin record_origin(const struct record *record)
{
    if (!record->is_import)
        return ORIGIN_MONITOR;
    return record->job.workflow_task[0] ? ORIGIN_WORKFLOW_ENGINE : ORIGIN_BATCH_SYSTEM;
}

bool job_is_bare(const struct job *job)
{
    return job->memory_source == SOURCE_FILES || job->cpu_source == SOURCE_FILES;
}

bool record_can_merge(const struct record *record)
{
    const struct job *job = &record->job;
    return record->is_import ||
           (job->job_id[0] && !job->step[0] && job->id_is_generated != 1 && !job_is_bare(job));
}

struct time_span job_span(const struct job *job)
{
    if (!is_known(job->started_ms))
        return (struct time_span){-ALL_TIME_MS, ALL_TIME_MS};
    int64_t wall_ms = MIN(MAX(job->wall_ms, 0), LAST_INSTANT_MS);
    return (struct time_span){job->started_ms, job->started_ms + wall_ms};
}

struct time_span record_reach(const struct record *record)
{
    int64_t margin_ms = 0;
    if (record->is_import)
        margin_ms = CLOCK_SLACK_MS;
    else if (strcmp(record->job.scheduler, "slurm") == 0)
        margin_ms = 30 * MINUTE_MS; /* it counts restarts, so a pause is not a new attempt */
    else if (record->job.scheduler[0] && record->job.nodes > 1)
        margin_ms = CLOCK_SLACK_MS / 2;
    struct time_span span = job_span(&record->job);
    return (struct time_span){span.first_ms - margin_ms, span.last_ms + margin_ms};
}

struct time_span span_union(struct time_span a, struct time_span b)
{
    return (struct time_span){MIN(a.first_ms, b.first_ms), MAX(a.last_ms, b.last_ms)};
}

int64_t span_gap_ms(struct time_span a, struct time_span b)
{
    return MAX(a.first_ms, b.first_ms) - MIN(a.last_ms, b.last_ms);
}

bool texts_agree(const char *a, const char *b)
{
    return !a[0] || !b[0] || strcmp(a, b) == 0;
}

static bool is_among(const char *id, const char *first, const char *second)
{
    return id[0] && (strcmp(id, first) == 0 || strcmp(id, second) == 0);
}

bool ids_meet(const char *id, const char *raw_id, const char *other_id, const char *other_raw_id)
{
    return is_among(id, other_id, other_raw_id) || is_among(raw_id, other_id, other_raw_id);
}

enum job_state more_telling_state(enum job_state a, enum job_state b)
{
    static const enum job_state most_telling_first[] = {
        STATE_OOM,       STATE_TIMEOUT, STATE_CANCELLED, STATE_FAILED,
        STATE_SUCCEEDED, STATE_ENDED,   STATE_LOST,      STATE_RUNNING,
    };
    for (size_t i = 0; i < ARRAY_LENGTH(most_telling_first); i++) {
        if (a == most_telling_first[i] || b == most_telling_first[i])
            return most_telling_first[i];
    }
    return STATE_UNKNOWN;
}

void job_copy_columns(struct job *job, const struct job *from, job_column_set columns)
{
    FOR_EACH_COLUMN(column, columns)
    job_set(job, column, job_get(from, column));
}

void job_fill_columns(struct job *job, const struct job *from, job_column_set columns)
{
    FOR_EACH_COLUMN(column, columns)
    {
        if (!cell_is_known(job_column(column)->type, job_get(job, column)))
            job_set(job, column, job_get(from, column));
    }
}

void job_fill_tags(struct job *job, const struct job *from)
{
    for (struct tag tag = {0}; tags_next(&from->tags, &tag);) {
        if (!tags_get(&job->tags, tag.key))
            tags_set(&job->tags, span_of(tag.key), span_of(tag.value), NULL);
    }
}

job_column_set metric_columns(void)
{
    return ((UINT64_C(1) << METRIC_RECORDED_COUNT) - 1) << JOB_FIELD_COLUMN_COUNT;
}
