/* Sums up the tasks of a job array: their states, the spread of their figures, and the outliers. */
#pragma once

#include "analysis/group.h"

/* What is kept of a task, since an array may have a million. */
struct array_task {
    int64_t figures[FIGURE_COUNT]; /* UNKNOWN where they do not compare with the other tasks' */
    int64_t index, attempt, started_ms;
    uint64_t owner_hash; /* of its cluster and user */
    enum job_state state;
    size_t place; /* the caller's, for finding the job again */
};

struct spread {
    int64_t count, lowest, p25, p50, p75, p95, highest;
};

/* Zeroed, it is empty. */
struct job_array {
    struct array_task *tasks;
    size_t count, capacity;
    /* job_array_finish() works out the rest. */
    size_t states[STATE_LOST + 1];
    size_t retried;    /* tasks with an earlier attempt */
    size_t other_rows; /* of other arrays with this id */
    size_t latest_place;
    int64_t first_started_ms, last_started_ms;
    struct spread spreads[FIGURE_COUNT];
};

/* These two return 0 or -ENOMEM. */
int job_array_add(struct job_array *array, const struct job *job, size_t place);
/* Keeps the latest array of the id, and of each task its latest attempt, in the order of indexes.
 */
int job_array_finish(struct job_array *array);

/* The task's figure over the median, if it lies far from the other tasks'; else NAN. */
double job_array_outlier_ratio(const struct job_array *array, const struct array_task *task,
                               enum group_figure figure);

void job_array_free(struct job_array *array);
