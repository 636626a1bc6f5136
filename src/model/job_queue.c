/* A packed job is its numbers as they lie in the struct, then its texts, then its tags. */
#include "model/job_queue.h"

#include "base/array.h"

#define NUMBER_BYTES (offsetof(struct job, totals) + sizeof(((struct job *)0)->totals))
#define TAGS_HEAD_BYTES offsetof(struct tags, packed)

/* Returns the length with the terminator. Most texts are empty, and need no call. */
static inline size_t copy_text(char *to, const char *from)
{
    *to = '\0';
    return *from ? (size_t)(stpcpy(to, from) - to) + 1 : 1;
}

int job_queue_add(struct job_queue *queue, const struct job *job)
{
    if (ARRAY_RESERVE(queue->bytes, queue->capacity, queue->length + sizeof *job) < 0)
        return -ENOMEM;
    char *end = mempcpy(queue->bytes + queue->length, job, NUMBER_BYTES);
#define TEXT(name, ...) end += copy_text(end, job->name);
#include "model/each_column.h"
    end = mempcpy(end, &job->tags, TAGS_HEAD_BYTES + job->tags.length);
    queue->length = (size_t)(end - queue->bytes);
    return 0;
}

size_t job_queue_read(const struct job_queue *queue, size_t place, struct job *job)
{
    const char *at = queue->bytes + place;
    memcpy(job, at, NUMBER_BYTES);
    at += NUMBER_BYTES;
#define TEXT(name, ...) at += copy_text(job->name, at);
#include "model/each_column.h"
    memcpy(&job->tags, at, TAGS_HEAD_BYTES);
    memcpy(job->tags.packed, at + TAGS_HEAD_BYTES, job->tags.length);
    return (size_t)(at - queue->bytes) + TAGS_HEAD_BYTES + job->tags.length;
}

bool job_queue_take(struct job_queue *queue, struct job *job)
{
    if (queue->taken == queue->length) {
        queue->taken = queue->length = 0;
        return false;
    }
    queue->taken = job_queue_read(queue, queue->taken, job);
    return true;
}

void job_queue_free(struct job_queue *queue)
{
    free(queue->bytes);
    *queue = (struct job_queue){0};
}
