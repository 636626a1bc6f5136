/* Jobs packed tightly in memory, so that no lock is held while they are made or used. */
#pragma once

#include "model/job_column.h"

/* Zeroed, it is empty. */
struct job_queue {
    char *bytes;
    size_t length, capacity;
    size_t taken;
};

/* Keeps all numbers, the tags, and the text of `columns`. Returns 0 or -ENOMEM. */
int job_queue_add(struct job_queue *queue, const struct job *job, job_column_set columns);
/* Takes the oldest, given the same `columns`. At the end it empties the queue and returns false. */
bool job_queue_take(struct job_queue *queue, struct job *job, job_column_set columns);
void job_queue_free(struct job_queue *queue);
