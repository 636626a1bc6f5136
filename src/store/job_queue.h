/* Jobs packed tightly in memory while they wait for a transaction. */
#pragma once

#include "model/job.h"

/* Zeroed, it is empty. */
struct job_queue {
    char *bytes;
    size_t length, capacity;
    size_t taken;
};

/* Returns 0 or -ENOMEM. */
int job_queue_add(struct job_queue *queue, const struct job *job);
/* Takes the oldest. At the end it empties the queue and returns false. */
bool job_queue_take(struct job_queue *queue, struct job *job);
void job_queue_free(struct job_queue *queue);
