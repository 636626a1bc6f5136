/* Jobs packed tightly in memory, a tenth of their size, while they wait. */
#pragma once

#include "model/job.h"

/* Zeroed, it is empty. A job's place is the queue's `length` before it was added. */
struct job_queue {
    char *bytes;
    size_t length, capacity;
    size_t taken;
};

/* Returns 0 or -ENOMEM. */
int job_queue_add(struct job_queue *queue, const struct job *job);
/* Returns the place of the next. */
size_t job_queue_read(const struct job_queue *queue, size_t place, struct job *job);
/* Takes the oldest. At the end it empties the queue and returns false. */
bool job_queue_take(struct job_queue *queue, struct job *job);
void job_queue_free(struct job_queue *queue);
