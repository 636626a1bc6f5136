/* The terms in which a job asked for its resources. */
#include "analysis/directives/terms.h"

_Static_assert(sizeof(struct request_terms) == sizeof(void *) + 72, "padding would hold any bytes");

struct column_set terms_columns(void)
{
    return COLUMN_SET(COLUMN_scheduler, COLUMN_step, COLUMN_ntasks, COLUMN_memory_per_cpu_bytes,
                      COLUMN_parallel_environment);
}

struct request_terms terms_of_job(const struct job *job)
{
    struct request_terms terms = {scheduler_named(job->scheduler)};
    /* A step's row has the terms of the job around it. */
    if (job->step[0])
        return terms;
    terms.tasks = (uint32_t)MIN(MAX(job->ntasks, 0), INT32_MAX);
    terms.memory_is_per_cpu = job->memory_per_cpu_bytes > 0;
    if (!TEXT_COPY(terms.parallel_environment, job->parallel_environment))
        terms.parallel_environment[0] = '\0';
    return terms;
}

int64_t terms_round_cpus(const struct request_terms *terms, int64_t cpus, int64_t nodes)
{
    int64_t shares = MAX(terms->tasks, nodes);
    return is_known(cpus) ? (cpus + shares - 1) / shares * shares : UNKNOWN;
}
