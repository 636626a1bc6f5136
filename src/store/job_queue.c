/* A packed job is its numbers as they lie in the struct, then its texts, then its tags. */
#include "store/job_queue.h"

#include "base/array.h"
#include "merge/record.h"

#define NUMBER_BYTES offsetof(struct job, source_id)

static job_column_set text_columns(void)
{
    static job_column_set texts;
    if (!texts) {
        for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
            if (job_column(column)->type == CELL_TEXT && !job_column_choices(column))
                texts |= UINT64_C(1) << column;
        }
    }
    return texts;
}

int job_queue_add(struct job_queue *queue, const struct job *job)
{
    if (ARRAY_RESERVE(queue->bytes, queue->capacity, queue->length + sizeof *job) < 0)
        return -ENOMEM;
    char *end = mempcpy(queue->bytes + queue->length, job, NUMBER_BYTES);
    FOR_EACH_COLUMN (column, text_columns()) {
        const char *text = job_get(job, column).text;
        end = stpcpy(end, text ? text : "") + 1;
    }
    end = mempcpy(end, &job->tags, offsetof(struct tags, packed) + job->tags.length);
    queue->length = (size_t)(end - queue->bytes);
    return 0;
}

bool job_queue_take(struct job_queue *queue, struct job *job)
{
    if (queue->taken == queue->length) {
        queue->taken = queue->length = 0;
        return false;
    }
    const char *at = queue->bytes + queue->taken;
    job_clear(job);
    memcpy(job, at, NUMBER_BYTES);
    at += NUMBER_BYTES;
    FOR_EACH_COLUMN (column, text_columns()) {
        if (*at) {
            job_set(job, column, (union cell){.text = at});
            at += strlen(at);
        }
        at++;
    }
    memcpy(&job->tags.length, at, sizeof job->tags.length);
    at += offsetof(struct tags, packed);
    memcpy(job->tags.packed, at, job->tags.length);
    queue->taken = (size_t)(at - queue->bytes) + job->tags.length;
    return true;
}

void job_queue_free(struct job_queue *queue)
{
    free(queue->bytes);
    *queue = (struct job_queue){0};
}
