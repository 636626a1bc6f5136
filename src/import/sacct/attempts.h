/* Numbers the attempts of requeued jobs, also where they lie far apart in the input. */
#pragma once

#include "import/sacct/row.h"

/* One run of a job. Its times may be unknown. */
struct sacct_attempt {
    uint64_t job_hash; /* of the id and the cluster */
    int64_t start_ms, end_ms;
    int32_t number;
    bool was_interrupted; /* its state is one after which Slurm runs a job again */
};

/* Whether `later` is a further attempt, and not another job that got the same id. */
bool sacct_attempt_follows(const struct sacct_attempt *earlier, const struct sacct_attempt *later);

/* The latest interrupted attempt of each job. Zeroed, it is empty. */
struct sacct_attempts {
    struct sacct_attempt *slots;
};

/* Keeps the attempt if it was interrupted. Returns 0 or -ENOMEM. */
int sacct_attempts_keep(struct sacct_attempts *attempts, const struct sacct_attempt *attempt);

/* The number that follows from what is kept: 1 if nothing does. */
int32_t sacct_attempts_number(const struct sacct_attempts *attempts,
                              const struct sacct_attempt *attempt);

void sacct_attempts_free(struct sacct_attempts *attempts);
