/* Makes a job from its line and its steps. sacct prints 0 for use that it never measured. */
#include "import/sacct/job.h"

#include <ctype.h>

#include "import/sacct/nodes.h"
#include "import/table/time.h"
#include "model/family.h"
#include "model/job_column.h"
#include "model/part.h"
#include "sched/slurm.h"

#define MEMORY_CELLS \
    (NUMBER_BIT(SACCT_TASK_MAX_RSS) | NUMBER_BIT(SACCT_TASK_MEAN_RSS) | NUMBER_BIT(SACCT_STEP_RSS))
#define CPU_CELLS                                                                              \
    (NUMBER_BIT(SACCT_TOTAL_CPU) | NUMBER_BIT(SACCT_USER_CPU) | NUMBER_BIT(SACCT_SYSTEM_CPU) | \
     NUMBER_BIT(SACCT_TASK_MEAN_CPU) | NUMBER_BIT(SACCT_STEP_RSS))

static int64_t positive(int64_t value)
{
    return value > 0 ? value : UNKNOWN;
}

static int64_t first_positive(int64_t first, int64_t second)
{
    return first > 0 ? first : positive(second);
}

static int64_t product(int64_t a, int64_t b)
{
    int64_t result;
    return a > 0 && b > 0 && !__builtin_mul_overflow(a, b, &result) ? result : UNKNOWN;
}

static int64_t share(int64_t total, int64_t nodes)
{
    return total > 0 ? total / MAX(nodes, 1) : UNKNOWN;
}

/* What the kernel told Slurm of the processes that it waited for. */
static int64_t reaped_cpu_ms(const int64_t numbers[])
{
    bool has_parts = is_known(numbers[SACCT_USER_CPU]) && is_known(numbers[SACCT_SYSTEM_CPU]);
    return first_positive(numbers[SACCT_TOTAL_CPU],
                          has_parts ? numbers[SACCT_USER_CPU] + numbers[SACCT_SYSTEM_CPU] : 0);
}

void sacct_usage_clear(struct sacct_usage *usage)
{
    *usage = (struct sacct_usage){
        .node_rss_bytes = UNKNOWN,
        .all_nodes_rss_bytes = UNKNOWN,
        .cpu_ms = UNKNOWN,
        .most_tasks = UNKNOWN,
        .gpu_bytes = UNKNOWN,
        .all_gpus_bytes = UNKNOWN,
        .gpu_percent = UNKNOWN,
    };
}

void sacct_usage_add(struct sacct_usage *usage, const struct sacct_usage *other)
{
    usage->steps += other->steps;
    usage->node_rss_bytes = MAX(usage->node_rss_bytes, other->node_rss_bytes);
    usage->all_nodes_rss_bytes = MAX(usage->all_nodes_rss_bytes, other->all_nodes_rss_bytes);
    usage->cpu_ms = add_known(usage->cpu_ms, other->cpu_ms);
    usage->has_unreaped_cpu |= other->has_unreaped_cpu;
    usage->has_oom |= other->has_oom;
    usage->lacks_tasks |= other->lacks_tasks;
    usage->may_lack_tasks |= other->may_lack_tasks;
    usage->most_tasks = MAX(usage->most_tasks, other->most_tasks);
    usage->gpu_bytes = MAX(usage->gpu_bytes, other->gpu_bytes);
    usage->all_gpus_bytes = MAX(usage->all_gpus_bytes, other->all_gpus_bytes);
    usage->gpu_percent = MAX(usage->gpu_percent, other->gpu_percent);
    usage->memory_is_damaged |= other->memory_is_damaged;
    usage->cpu_is_damaged |= other->cpu_is_damaged;
}

int64_t sacct_step_nodes(const struct sacct_row *step)
{
    char first[JOB_TEXT_SIZE];
    if (step->numbers[SACCT_TASKS] == 1)
        return 1;
    if (step->numbers[SACCT_NODES] > 0)
        return step->numbers[SACCT_NODES];
    return span_equals(step->step, "batch")
               ? 1
               : sacct_read_nodes(step->texts[SACCT_NODE_LIST], first, sizeof first);
}

static void read_memory(const struct sacct_row *row, struct sacct_usage *usage)
{
    const int64_t *numbers = row->numbers;
    int64_t tasks = numbers[SACCT_TASKS];
    int64_t total_bytes =
        first_positive(numbers[SACCT_STEP_RSS], product(numbers[SACCT_TASK_MEAN_RSS], tasks));
    int64_t nodes = sacct_step_nodes(row);
    /* The busiest node held at least the mean of the nodes, and at least the largest task. */
    usage->node_rss_bytes =
        MAX(positive(numbers[SACCT_TASK_MAX_RSS]), nodes > 0 ? share(total_bytes, nodes) : UNKNOWN);
    usage->all_nodes_rss_bytes = nodes > 0 ? UNKNOWN : total_bytes;
    /* Without NTasks, a step of srun may have had a task on each of its CPUs. */
    bool is_srun_step = row->step.length && (isdigit((unsigned char)row->step.start[0]) ||
                                             span_equals(row->step, PART_OTHER));
    int64_t most_tasks = !is_known(tasks) && is_srun_step ? numbers[SACCT_CPUS] : tasks;
    usage->lacks_tasks =
        !is_known(total_bytes) && is_known(usage->node_rss_bytes) && most_tasks > MAX(nodes, 1);
    usage->may_lack_tasks = is_srun_step && !is_known(tasks) && !is_known(total_bytes);
    usage->most_tasks = is_srun_step ? positive(tasks) : UNKNOWN;
    usage->memory_is_damaged = row->unreadable & MEMORY_CELLS && numbers[SACCT_STEP_RSS] <= 0;
}

/* The fullest GPU held at least the mean. Without memory, a utilisation of 0 is no measurement. */
static void read_gpus(const int64_t numbers[], struct sacct_usage *usage)
{
    int64_t bytes = positive(numbers[SACCT_STEP_GPU_MEMORY]);
    usage->gpu_bytes = numbers[SACCT_GPUS] > 0 ? share(bytes, numbers[SACCT_GPUS]) : UNKNOWN;
    usage->all_gpus_bytes = numbers[SACCT_GPUS] > 0 ? UNKNOWN : bytes;
    int64_t percent = numbers[SACCT_STEP_GPU_PERCENT];
    usage->gpu_percent = is_known(bytes) ? percent : positive(percent);
}

void sacct_usage_add_step(struct sacct_usage *usage, const struct sacct_row *step)
{
    const int64_t *numbers = step->numbers;
    int64_t reaped_ms = reaped_cpu_ms(numbers);
    /* TotalCPU misses the children of a step that was killed. The polled figure has them. */
    int64_t polled_ms = first_positive(numbers[SACCT_STEP_CPU],
                                       product(numbers[SACCT_TASK_MEAN_CPU], numbers[SACCT_TASKS]));
    bool is_unreaped = polled_ms > (is_known(reaped_ms) ? reaped_ms + SECOND_MS : 0);
    struct sacct_usage own = {
        .steps = 1,
        .cpu_ms = is_unreaped ? polled_ms : reaped_ms,
        .has_unreaped_cpu = is_unreaped,
        .has_oom = numbers[SACCT_STATE] == SACCT_OUT_OF_MEMORY,
    };
    own.cpu_is_damaged = step->unreadable & CPU_CELLS && !is_known(own.cpu_ms);
    read_memory(step, &own);
    read_gpus(numbers, &own);
    sacct_usage_add(usage, &own);
}

static enum job_state state_of(int64_t state, bool step_ran_out_of_memory)
{
    static const enum job_state states[] = {
        [SACCT_RUNNING] = STATE_RUNNING,     [SACCT_COMPLETED] = STATE_SUCCEEDED,
        [SACCT_FAILED] = STATE_FAILED,       [SACCT_NODE_FAILED] = STATE_FAILED,
        [SACCT_OUT_OF_MEMORY] = STATE_OOM,   [SACCT_TIMED_OUT] = STATE_TIMEOUT,
        [SACCT_CANCELLED] = STATE_CANCELLED, [SACCT_REQUEUED] = STATE_CANCELLED,
        [SACCT_RESIZED] = STATE_ENDED,
    };
    if (state == SACCT_FAILED && step_ran_out_of_memory)
        return STATE_OOM;
    return is_known(state) ? states[state] : STATE_UNKNOWN;
}

int64_t sacct_start_ms(const struct sacct_row *row)
{
    const int64_t *numbers = row->numbers;
    return resolve_start(numbers[SACCT_START], numbers[SACCT_ELAPSED], numbers[SACCT_END]);
}

int64_t sacct_wall_ms(const struct sacct_row *row)
{
    const int64_t *numbers = row->numbers;
    /* scontrol gives a running job's deadline as its end. */
    if (is_known(numbers[SACCT_ELAPSED]) || row->unreadable & NUMBER_BIT(SACCT_ELAPSED) ||
        !is_known(numbers[SACCT_START]) || numbers[SACCT_END] < numbers[SACCT_START] ||
        numbers[SACCT_STATE] == SACCT_RUNNING)
        return numbers[SACCT_ELAPSED];
    return numbers[SACCT_END] - numbers[SACCT_START];
}

static void fill_times(const struct sacct_row *row, struct job *job)
{
    const int64_t *numbers = row->numbers;
    job->started_ms = sacct_start_ms(row);
    job->wall_ms = sacct_wall_ms(row);
    if (job->wall_ms != numbers[SACCT_ELAPSED])
        job_mark_inferred(job, COLUMN_wall_ms); /* it includes any time spent suspended */
    job->submitted_ms = numbers[SACCT_SUBMIT];
    if (is_known(job->submitted_ms) && job->started_ms >= job->submitted_ms)
        job->queue_wait_ms = job->started_ms - job->submitted_ms;
    job->time_limit_ms = slurm_time_limit_ms(numbers[SACCT_TIME_LIMIT]);
}

static int64_t memory_limit_bytes(const struct sacct_row *row, int64_t cpus, int64_t nodes)
{
    const int64_t *numbers = row->numbers;
    uint64_t node_cells = NUMBER_BIT(SACCT_NODES) | NUMBER_BIT(SACCT_MEMORY_GRANTED);
    if (numbers[SACCT_MEMORY_PER_NODE] > 0)
        return numbers[SACCT_MEMORY_PER_NODE];
    if (!is_known(nodes) && row->unreadable & node_cells)
        return UNKNOWN;
    int64_t asked_bytes =
        first_positive(product(numbers[SACCT_MEMORY_PER_CPU], cpus), numbers[SACCT_MEMORY_ASKED]);
    return share(first_positive(numbers[SACCT_MEMORY_GRANTED], asked_bytes), nodes);
}

static void fill_grant(const struct sacct_row *row, struct job *job)
{
    const int64_t *numbers = row->numbers;
    int64_t listed = sacct_read_nodes(row->texts[SACCT_NODE_LIST], job->host, sizeof job->host);
    job->nodes =
        first_positive(numbers[SACCT_NODES], first_positive(listed, numbers[SACCT_NODES_ASKED]));
    int64_t cpus = first_positive(numbers[SACCT_CPUS], numbers[SACCT_CPUS_ASKED]);
    job->cpus = is_known(cpus) ? (double)cpus : NAN;
    job->memory_limit_bytes = memory_limit_bytes(row, cpus, job->nodes);
    job->memory_per_cpu_bytes = positive(numbers[SACCT_MEMORY_PER_CPU]);
    if (numbers[SACCT_CPUS] <= 0)
        job_mark_inferred(job, COLUMN_cpus);
    if (numbers[SACCT_NODES] <= 0 && listed <= 0)
        job_mark_inferred(job, COLUMN_nodes);
    if (!is_known(job->nodes) && numbers[SACCT_MEMORY_PER_NODE] <= 0)
        job_mark_inferred(job, COLUMN_memory_limit_bytes);
}

static void fill_cpu(const struct sacct_row *row, const struct sacct_usage *steps,
                     const struct sacct_usage *own, struct job *job)
{
    /* Only finished steps are counted, which says nothing about a job that still runs. */
    if (job->state == STATE_RUNNING)
        return;
    int64_t sum_ms = steps->cpu_is_damaged ? UNKNOWN : steps->cpu_ms;
    bool steps_know_more =
        sum_ms > own->cpu_ms && (steps->has_unreaped_cpu || !is_known(own->cpu_ms));
    job->totals[METRIC_CPU] = steps_know_more ? sum_ms : own->cpu_ms;
    if (!is_known(job->totals[METRIC_CPU]))
        return;
    job->cpu_source = SOURCE_SACCT;
    if (job->totals[METRIC_CPU] == reaped_cpu_ms(row->numbers)) {
        job->totals[METRIC_CPU_USER] = row->numbers[SACCT_USER_CPU];
        job->totals[METRIC_CPU_SYSTEM] = row->numbers[SACCT_SYSTEM_CPU];
    }
}

static void fill_usage(const struct sacct_row *row, const struct sacct_usage *steps,
                       struct job *job)
{
    /* Old releases put the figures of a job's only step on the job's line. */
    struct sacct_usage all;
    sacct_usage_clear(&all);
    sacct_usage_add_step(&all, row);
    fill_cpu(row, steps, &all, job);
    sacct_usage_add(&all, steps);
    if (!all.memory_is_damaged)
        job->max_rss_bytes = MAX(all.node_rss_bytes, share(all.all_nodes_rss_bytes, job->nodes));
    if (is_known(job->max_rss_bytes))
        job->memory_source = SOURCE_SACCT;
    if (!is_known(job->nodes) && job->max_rss_bytes > all.node_rss_bytes)
        job_mark_inferred(job, COLUMN_max_rss_bytes);
    /* Only steps have NTasks. Without an srun step, several CPUs may mean tasks or threads. */
    job->ntasks = first_positive(all.most_tasks, job->cpus == 1 ? 1 : row->numbers[SACCT_TASKS]);
    if (job->memory_source || job->cpu_source) {
        bool is_partial = all.lacks_tasks || row->numbers[SACCT_STATE] == SACCT_RESIZED;
        job->scope = is_partial ? SCOPE_PARTIAL : SCOPE_JOB;
        job->nodes_seen = job->nodes;
        if (all.may_lack_tasks)
            job_mark_inferred(job, COLUMN_scope);
    }
}

static void fill_gpus_and_energy(const struct sacct_row *row, const struct sacct_usage *steps,
                                 struct job *job)
{
    const int64_t *numbers = row->numbers;
    job->gpus = first_positive(numbers[SACCT_GPUS], numbers[SACCT_GPUS_ASKED]);
    if (numbers[SACCT_GPUS] <= 0)
        job_mark_inferred(job, COLUMN_gpus);
    span_copy(job->gpu_model, sizeof job->gpu_model, row->texts[SACCT_GPU_TYPE]);
    /* Only finished steps are counted. */
    if (job->state == STATE_RUNNING)
        return;
    job->totals[METRIC_NODE_ENERGY] = positive(numbers[SACCT_ENERGY]);
    job->totals[METRIC_GPU_MEMORY] =
        MAX(steps->gpu_bytes, job->gpus > 0 ? share(steps->all_gpus_bytes, job->gpus) : UNKNOWN);
    /* Of several GPUs it is a sum, or before Slurm 24.05.1 the last one's. */
    if (job->gpus == 1)
        job->gpu_peak_percent = MIN(steps->gpu_percent, 100);
}

bool sacct_never_started(const struct sacct_row *row)
{
    return row->numbers[SACCT_STATE] == SACCT_NOT_STARTED ||
           (row->has_no_start && row->numbers[SACCT_ELAPSED] <= 0) ||
           span_equals(row->texts[SACCT_NODE_LIST], "None assigned");
}

/* For an export without the columns that sacct_never_started() needs. */
static bool was_cancelled_while_waiting(const struct sacct_row *row,
                                        const struct sacct_usage *steps, const struct job *job)
{
    return row->numbers[SACCT_STATE] == SACCT_CANCELLED && job->wall_ms == 0 && !steps->steps &&
           !job->host[0] && (!is_known(job->started_ms) || row->numbers[SACCT_CPUS] == 0);
}

bool sacct_make_job(const struct sacct_row *row, const struct sacct_usage *steps, struct job *job)
{
    job_clear(job);
    job->imported_from = SOURCE_SACCT;
    job->state = state_of(row->numbers[SACCT_STATE], steps->has_oom);
    fill_times(row, job);
    fill_grant(row, job);
    if (was_cancelled_while_waiting(row, steps, job))
        return false;
    fill_usage(row, steps, job);
    fill_gpus_and_energy(row, steps, job);
    /* A script without set -e goes on after a step is killed, and may even complete. */
    if (steps->has_oom)
        job->totals[METRIC_OOM_KILLS] = 1;

    /* sacct also prints 0:0 for a job that is running, timed out or was cancelled. */
    int64_t status = row->numbers[SACCT_EXIT_STATUS];
    bool may_be_zero = job->state == STATE_SUCCEEDED || job->state == STATE_UNKNOWN;
    if (status != 0 || may_be_zero)
        job->exit_status = status;
    job->array_index = row->array_index;
    TEXT_COPY(job->scheduler, "slurm");
#define TAKE_TEXT(member, text) span_copy(job->member, sizeof job->member, row->texts[text])
    TAKE_TEXT(job_id, SACCT_ID);
    TAKE_TEXT(name, SACCT_NAME);
    TAKE_TEXT(cluster, SACCT_CLUSTER);
    TAKE_TEXT(user, SACCT_USER);
    TAKE_TEXT(account, SACCT_ACCOUNT);
    TAKE_TEXT(partition, SACCT_PARTITION);
    TAKE_TEXT(qos, SACCT_QOS);
    if (!span_equals(row->texts[SACCT_RAW_ID], job->job_id))
        TAKE_TEXT(raw_job_id, SACCT_RAW_ID);
    if (row->has_only_raw_id)
        job_mark_inferred(job, COLUMN_job_id);
    char comment[JOB_NAME_SIZE];
    span_copy(comment, sizeof comment, row->texts[SACCT_COMMENT]);
    family_from_slurm(job, comment);
    return true;
}
