/* The terms in which a job asked for its resources. Lines for it must keep to them. */
#pragma once

#include "model/job_column.h"
#include "sched/scheduler.h"

/* Zeroed, they are those of one task under no scheduler. Equal terms are equal byte for byte. */
struct request_terms {
    const struct scheduler *scheduler; /* that it ran under, or NULL */
    const struct scheduler *engine;    /* that submitted it, as far as its row shows; or NULL */
    uint32_t tasks;                    /* such as MPI ranks, on all nodes; 0 if unknown */
    bool memory_is_per_cpu;
    bool may_hide_tasks;    /* Slurm's history shows only the tasks that srun started */
    bool name_hides_colons; /* it is from a batch job's name, where Nextflow writes _ for them */
    char parallel_environment[65]; /* Grid Engine's, or "" */
};

/* What terms_of_job() reads. */
struct column_set terms_columns(void);
struct request_terms terms_of_job(const struct job *job);

/* The fewest CPUs, from `cpus` up, that can be asked for: the same for each task, else each node.
 */
int64_t terms_round_cpus(const struct request_terms *terms, int64_t cpus, int64_t nodes);
