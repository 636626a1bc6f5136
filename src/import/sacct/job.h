/* Makes a job from its line and the lines of its steps. */
#pragma once

#include "import/sacct/row.h"

/* The steps of one attempt, folded. */
struct sacct_usage {
    int64_t steps;
    int64_t node_rss_bytes;      /* the highest on one node */
    int64_t all_nodes_rss_bytes; /* the highest total of a step whose nodes are not given */
    int64_t cpu_ms;
    int64_t most_tasks; /* of a step of srun */
    /* The highest of a step: for each of its GPUs, or for all if their number is not given. */
    int64_t gpu_bytes, all_gpus_bytes;
    int64_t gpu_percent;
    bool has_unreaped_cpu; /* a step used more than its TotalCPU says */
    bool has_oom;
    bool lacks_tasks;    /* the memory of a step is that of one of its tasks only */
    bool may_lack_tasks; /* the export does not say whether it is */
    bool memory_is_damaged, cpu_is_damaged;
};

void sacct_usage_clear(struct sacct_usage *usage);
void sacct_usage_add_step(struct sacct_usage *usage, const struct sacct_row *step);
void sacct_usage_add(struct sacct_usage *usage, const struct sacct_usage *other);

/* Of a job's line or a step's. Each may be UNKNOWN. */
int64_t sacct_start_ms(const struct sacct_row *row);
int64_t sacct_wall_ms(const struct sacct_row *row);
int64_t sacct_step_nodes(const struct sacct_row *step);

/* Whether the job's own line shows that it never started. */
bool sacct_never_started(const struct sacct_row *row);

/* Fills all but the attempt's number. False if the job turns out never to have started. */
bool sacct_make_job(const struct sacct_row *row, const struct sacct_usage *steps, struct job *job);
