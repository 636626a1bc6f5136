/* The job's GPUs: finds them, looks at them, and gives their readings. */
#pragma once

#include "gpu/choice.h"
#include "gpu/owners.h"
#include "gpu/tally.h"

/* Zeroed at first, but for `owners`. */
struct job_gpus {
    struct gpu_owners owners;
    const struct gpu_driver *driver;
    struct gpu_list list;
    struct gpu_choice choice;
    size_t found_count;                 /* the job's come first in the choice, then candidates */
    struct gpu_tally tallies[MAX_GPUS]; /* by position in the list */
    struct gpu_problem problem;         /* while none is found */
};

/* False if there will never be anything to measure. */
bool job_gpus_find(struct job_gpus *gpus, const char *sysroot, pid_t environment_of);

void job_gpus_look(struct job_gpus *gpus);

/* Gives a round, and returns its length, which is at least 1. */
size_t job_gpus_report(struct job_gpus *gpus, struct gpu_reading round[MAX_GPUS]);
