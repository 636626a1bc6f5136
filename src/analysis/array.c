/* Sums up the tasks of a job array. */
#include "analysis/array.h"

#include "analysis/percentile.h"
#include "base/array.h"

/* Schedulers' ids wrap round, so tasks that start this far apart are of different arrays. */
#define LONGEST_GAP_MS (30 * DAY_MS)

int job_array_add(struct job_array *array, const struct job *job, size_t place)
{
    if (ARRAY_RESERVE(array->tasks, array->capacity, array->count + 1) < 0)
        return -ENOMEM;
    bool has_ended = job->state != STATE_RUNNING;
    bool is_whole = has_ended && job->scope != SCOPE_SHARED && job->scope != SCOPE_PARTIAL;
    uint64_t hash = hash_bytes(HASH_START, job->user, strlen(job->user) + 1);
    array->tasks[array->count++] = (struct array_task){
        .figures = {[FIGURE_MEMORY] = is_whole ? job->max_rss_bytes : UNKNOWN,
                    [FIGURE_CPU] = is_whole ? job->totals[METRIC_CPU] : UNKNOWN,
                    [FIGURE_WALL] =
                        has_ended && job->scope != SCOPE_PARTIAL ? job->wall_ms : UNKNOWN},
        .index = job->array_index,
        .attempt = job->attempt,
        .started_ms = job->started_ms,
        .owner_hash = hash_bytes(hash, job->cluster, strlen(job->cluster)),
        .state = job->state,
        .place = place,
    };
    return 0;
}

static int compare_latest_first(const void *left, const void *right)
{
    const struct array_task *a = left;
    const struct array_task *b = right;
    int order = compare_numbers(b->started_ms, a->started_ms);
    order = order ? order : compare_numbers(b->attempt, a->attempt);
    return order ? order : compare_numbers(b->index, a->index);
}

static int compare_indexes(const void *left, const void *right)
{
    int order = compare_numbers(((const struct array_task *)left)->index,
                                ((const struct array_task *)right)->index);
    return order ? order : compare_latest_first(left, right);
}

static void keep_latest_array(struct job_array *array)
{
    qsort(array->tasks, array->count, sizeof *array->tasks, compare_latest_first);
    const struct array_task latest = array->tasks[0];
    size_t kept = 0;
    array->latest_place = latest.place;
    array->first_started_ms = array->last_started_ms = latest.started_ms;
    for (size_t i = 0; i < array->count; i++) {
        const struct array_task *task = &array->tasks[i];
        bool has_start = is_known(task->started_ms);
        if (task->owner_hash != latest.owner_hash ||
            (has_start && array->first_started_ms - task->started_ms > LONGEST_GAP_MS))
            continue;
        array->first_started_ms = has_start ? task->started_ms : array->first_started_ms;
        array->tasks[kept++] = *task;
    }
    array->other_rows = array->count - kept;
    array->count = kept;
}

static void keep_latest_attempts(struct job_array *array)
{
    qsort(array->tasks, array->count, sizeof *array->tasks, compare_indexes);
    size_t kept = 0;
    for (size_t i = 0; i < array->count; i++) {
        const struct array_task *task = &array->tasks[i];
        if (kept && is_known(task->index) && task->index == array->tasks[kept - 1].index)
            continue;
        array->states[task->state]++;
        array->retried += task->attempt > 1;
        array->tasks[kept++] = *task;
    }
    array->count = kept;
}

static struct spread spread_of(const struct job_array *array, enum group_figure figure,
                               int64_t *values)
{
    size_t count = 0;
    for (size_t i = 0; i < array->count; i++) {
        if (is_known(array->tasks[i].figures[figure]))
            values[count++] = array->tasks[i].figures[figure];
    }
    struct spread spread = {(int64_t)count};
    spread.lowest = percentile(values, count, 0);
    spread.p25 = percentile(values, count, 25);
    spread.p50 = percentile(values, count, 50);
    spread.p75 = percentile(values, count, 75);
    spread.p95 = percentile(values, count, 95);
    spread.highest = percentile(values, count, 100);
    return spread;
}

int job_array_finish(struct job_array *array)
{
    if (!array->count)
        return 0;
    AUTO_FREE int64_t *values = calloc(array->count, sizeof *values);
    if (!values)
        return -ENOMEM;
    keep_latest_array(array);
    keep_latest_attempts(array);
    for (enum group_figure figure = 0; figure < FIGURE_COUNT; figure++)
        array->spreads[figure] = spread_of(array, figure, values);
    return 0;
}

double job_array_outlier_ratio(const struct job_array *array, const struct array_task *task,
                               enum group_figure figure)
{
    const struct spread *spread = &array->spreads[figure];
    if (!is_known(task->figures[figure]) || spread->count < 4 || spread->p50 <= 0)
        return NAN;
    double value = (double)task->figures[figure];
    double ratio = value / (double)spread->p50;
    /* Tukey's outer fences, and no nearer than a difference that somebody would act on. */
    double margin = fmax(3 * (double)(spread->p75 - spread->p25),
                         figure == FIGURE_MEMORY ? 64 * MIB : 30 * SECOND_MS);
    bool is_far = (value > (double)spread->p75 + margin && ratio >= 1.5) ||
                  (value < (double)spread->p25 - margin && ratio <= 0.5);
    return is_far ? ratio : NAN;
}

void job_array_free(struct job_array *array)
{
    free(array->tasks);
    *array = (struct job_array){0};
}
