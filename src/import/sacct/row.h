/* One line of sacct's output, for a job or a step, with its cells understood. */
#pragma once

#include <string.h>

#include "import/table/column.h"
#include "model/job.h"

enum sacct_text {
    SACCT_ID, /* of the job, also on a step's line */
    SACCT_RAW_ID,
    SACCT_NAME,
    SACCT_CLUSTER,
    SACCT_USER,
    SACCT_NODE_LIST,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_GPU_TYPE,
    SACCT_COMMENT,
    SACCT_TEXT_COUNT,
};

/* Sizes are in bytes and times in milliseconds. */
enum sacct_number {
    SACCT_STATE, /* an enum sacct_state */
    SACCT_EXIT_STATUS,
    SACCT_RESTARTS,
    SACCT_SUBMIT,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_TIME_LIMIT,
    SACCT_CPUS,
    SACCT_CPUS_ASKED,
    SACCT_NODES,
    SACCT_NODES_ASKED,
    SACCT_TASKS,
    SACCT_MEMORY_GRANTED, /* this and the next: for all nodes together */
    SACCT_MEMORY_ASKED,
    SACCT_MEMORY_PER_NODE,
    SACCT_MEMORY_PER_CPU,
    SACCT_TASK_MAX_RSS,
    SACCT_TASK_MEAN_RSS,
    SACCT_STEP_RSS,
    SACCT_TOTAL_CPU,
    SACCT_USER_CPU,
    SACCT_SYSTEM_CPU,
    SACCT_TASK_MEAN_CPU,
    SACCT_STEP_CPU,
    SACCT_GPUS,
    SACCT_GPUS_ASKED,
    SACCT_STEP_GPU_MEMORY, /* this and the next: the sum of the tasks' peaks, over their GPUs */
    SACCT_STEP_GPU_PERCENT,
    SACCT_ENERGY, /* in joules */
    SACCT_NUMBER_COUNT,
};

enum sacct_state {
    SACCT_NOT_STARTED,
    SACCT_RUNNING,
    SACCT_COMPLETED,
    SACCT_FAILED,
    SACCT_NODE_FAILED,
    SACCT_OUT_OF_MEMORY,
    SACCT_TIMED_OUT,
    SACCT_CANCELLED,
    SACCT_REQUEUED,
    SACCT_RESIZED,
};

enum {
    SACCT_ID_SIZE = 48,
    /* Slurm also gives codes of its own as signals, such as 125 for an OOM kill. */
    SACCT_HIGHEST_SIGNAL = 64,
};

#define SACCT_NO_VALUE INT64_C(0xfffffffe)

/* The texts point into the line. */
struct sacct_row {
    struct span texts[SACCT_TEXT_COUNT];
    int64_t numbers[SACCT_NUMBER_COUNT];
    uint64_t unreadable; /* NUMBER_BIT of each number whose cell was damaged */
    struct span step;    /* what follows the dot in the id; empty for a job */
    int64_t array_index;
    bool has_no_start;    /* sacct says so: the job is waiting, or ended while it was */
    bool has_only_raw_id; /* so 125 may be the array task 120_3 */
    bool is_rounded;      /* a value has lost digits */
};

static inline void sacct_row_clear(struct sacct_row *row)
{
    *row = (struct sacct_row){.array_index = UNKNOWN};
    for (size_t i = 0; i < SACCT_NUMBER_COUNT; i++)
        row->numbers[i] = UNKNOWN;
}

static inline bool spans_equal(struct span a, struct span b)
{
    return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}
