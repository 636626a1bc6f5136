/* The terms in which a job asked for its resources. */
#include "analysis/directives/terms.h"

#include <string.h>

#include "sched/systems.h"

_Static_assert(sizeof(struct request_terms) == 2 * sizeof(void *) + 72,
               "padding would hold any bytes");

struct column_set terms_columns(void)
{
    return COLUMN_SET(COLUMN_scheduler, COLUMN_step, COLUMN_ntasks, COLUMN_memory_per_cpu_bytes,
                      COLUMN_parallel_environment, COLUMN_cpus, COLUMN_cpu_source, COLUMN_name,
                      COLUMN_cycle, COLUMN_workflow_task, COLUMN_workflow_run);
}

static int64_t tasks_of(const struct job *job)
{
    if (!is_known(job->ntasks) && gridengine_slots_are_ranks(job) && job->cpus > 0)
        return (int64_t)fmin(job->cpus, INT32_MAX);
    return MIN(MAX(job->ntasks, 0), INT32_MAX);
}

static bool is_named_by_nextflow(const struct job *job)
{
    return strncmp(job->name, "nf-", strlen("nf-")) == 0;
}

/* Under a batch system no column names the engine, but each names its tasks in its own way. */
static const struct scheduler *engine_of(const struct job *job, const struct scheduler *scheduler)
{
    if (scheduler->kind == KIND_ENGINE)
        return scheduler;
    if (job->cycle[0])
        return scheduler_named("cylc");
    if (is_named_by_nextflow(job) || strstr(job->workflow_task, " ("))
        return scheduler_named("nextflow");
    if (strchr(job->workflow_task, '.') ||
        (job->name[0] && strcmp(job->name, job->workflow_run) == 0))
        return scheduler_named("snakemake");
    return NULL;
}

struct request_terms terms_of_job(const struct job *job)
{
    struct request_terms terms = {scheduler_named(job->scheduler)};
    terms.engine = engine_of(job, terms.scheduler);
    /* A step's row has the terms of the job around it. */
    if (job->step[0])
        return terms;
    terms.tasks = (uint32_t)tasks_of(job);
    terms.may_hide_tasks =
        terms.scheduler->runs_steps && terms.tasks <= 1 && !source_is_monitor(job->cpu_source);
    terms.name_hides_colons = is_named_by_nextflow(job);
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
