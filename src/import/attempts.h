/* Numbers the attempts of requeued jobs, also where they lie far apart in the input. */
#pragma once

#include "model/job.h"

/* One run of a job. Its times may be unknown. */
struct attempt {
    uint64_t job_hash; /* of the id and the cluster */
    int64_t start_ms, end_ms;
    int32_t number;
    bool was_interrupted; /* its state is one after which the job runs again */
};

/* Whether `later` is a further attempt, and not another job that got the same id. */
bool attempt_follows(const struct attempt *earlier, const struct attempt *later);

/* The latest interrupted attempt of each job. Zeroed, it is empty. */
struct attempts {
    struct attempt *slots;
};

/* Keeps the attempt if it was interrupted. Returns 0 or -ENOMEM. */
int attempts_keep(struct attempts *attempts, const struct attempt *attempt);

/* The number that follows from what is kept: 1 if nothing does. */
int32_t attempts_number(const struct attempts *attempts, const struct attempt *attempt);

/* Both of those, for a history that has a job's runs in their order. */
int32_t attempts_count_run(struct attempts *attempts, const struct job *job, bool was_interrupted);

void attempts_free(struct attempts *attempts);
