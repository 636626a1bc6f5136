/* What the merge rules ask about one record. */
#include "merge/record.h"

#include "base/array.h"

struct record *record_list_add(struct record_list *list)
{
    if (ARRAY_RESERVE(list->records, list->capacity, list->count + 1) < 0)
        return NULL;
    struct record *record = malloc(sizeof *record);
    if (record) {
        record_reset(record, false);
        job_clear(&record->job);
        list->records[list->count++] = record;
    }
    return record;
}

void record_list_remove(struct record_list *list, size_t place)
{
    recording_free(&list->records[place]->recording);
    free(list->records[place]);
    list->records[place] = list->records[--list->count];
}

void record_list_free(struct record_list *list)
{
    while (list->count)
        record_list_remove(list, list->count - 1);
    free(list->records);
    *list = (struct record_list){0};
}

void record_reset(struct record *record, bool is_import)
{
    memset(record, 0, offsetof(struct record, job));
    record->is_import = is_import;
}

static void forget_impossible_values(struct job *job)
{
    struct column_set known = job_known_columns(job);
    FOR_EACH_COLUMN (column, known) {
        const struct field *field = &job_columns[column].field;
        if (field->column.type != CELL_TEXT &&
            !cell_is_possible(field->column.type, field_get(field, job)))
            job_unset(job, column);
    }
}

void record_normalise(struct record *record)
{
    struct job *job = &record->job;
    forget_impossible_values(job);
    job->attempt = MAX(job->attempt, 1);
    if (strcmp(job->raw_job_id, job->job_id) == 0)
        job->raw_job_id[0] = '\0';
    job_fill_array_id(job);
    if (!record->is_import)
        return;
    job->source_id[0] = job->step[0] = '\0';
    /* Format 1 of the database had these two histories, and marked no guess. */
    if (!job->imported_from && !record->has_unknown) {
        job->imported_from = job->workflow_task[0] ? SOURCE_CYLC : SOURCE_SACCT;
        if (job->imported_from == SOURCE_SACCT && !is_known(job->nodes))
            job_mark_inferred(job, COLUMN_memory_limit_bytes);
        if (job->imported_from == SOURCE_SACCT && !strpbrk(job->job_id, "_+"))
            job_mark_inferred(job, COLUMN_job_id);
    }
}

enum source_kind record_kind(const struct record *record)
{
    if (!record->is_import)
        return SOURCE_KIND_MONITOR;
    if (record->job.imported_from)
        return sources[record->job.imported_from].kind;
    /* A history that only a later jobmon knows. */
    return record->job.workflow_task[0] ? SOURCE_KIND_ENGINE : SOURCE_KIND_BATCH;
}

bool job_is_bare(const struct job *job)
{
    return job->memory_source == SOURCE_FILES || job->cpu_source == SOURCE_FILES;
}

bool job_id_is_task(const struct job *job)
{
    return job->workflow_task[0] && strcmp(job->job_id, job->workflow_task) == 0;
}

bool job_is_in_workflow(const struct job *job)
{
    return job->workflow_task[0] || job->workflow[0] ||
           sources[job->imported_from].kind == SOURCE_KIND_ENGINE;
}

bool job_is_finished(const struct job *job)
{
    return job->state != STATE_UNKNOWN && job->state != STATE_RUNNING;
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

void job_fill_tags(struct job *job, const struct job *from)
{
    for (struct tag tag = {0}; tags_next(&from->tags, &tag);) {
        if (!tags_get(&job->tags, tag.key))
            tags_set(&job->tags, span_of(tag.key), span_of(tag.value), NULL);
    }
}

void job_take_better_id(struct job *job, const struct job *from)
{
    bool is_better =
        from->raw_job_id[0] ? !job->raw_job_id[0] : !job->job_id[0] || job_id_is_task(job);
    if (is_better && from->job_id[0]) {
        TEXT_COPY(job->job_id, from->job_id);
        TEXT_COPY(job->raw_job_id, from->raw_job_id);
    }
}
