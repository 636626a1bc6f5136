/* Which jobs were submitted together. */
#include "analysis/advice/submissions.h"

#include <string.h>

/* One of many tasks, in a history that does not say of which submission. */
#define UNSTATED UINT32_C(1)
/* Hashes have this bit, and the numbers that replace UNSTATED lack it. */
#define STATED UINT32_C(0x80000000)

struct column_set submission_columns(void)
{
    return COLUMN_SET(COLUMN_name, COLUMN_family, COLUMN_workflow, COLUMN_cycle,
                      COLUMN_workflow_run, COLUMN_workflow_task, COLUMN_array_id,
                      COLUMN_array_index, COLUMN_submitted);
}

static uint32_t stated(const char *scope, const void *id, size_t id_size)
{
    uint64_t hash = hash_bytes(hash_bytes(HASH_START, scope, strlen(scope) + 1), id, id_size);
    return (uint32_t)(hash ^ hash >> 32) | STATED;
}

uint32_t submission_of_job(const struct job *job)
{
    /* Cylc's cycles do follow each other in time. */
    if (job->cycle[0])
        return stated(job->workflow, job->cycle, strlen(job->cycle));
    if (job->workflow_run[0])
        return stated("run", job->workflow_run, strlen(job->workflow_run));
    if (job->workflow_task[0] || (job->family[0] && strcmp(job->family, job->name) != 0))
        return UNSTATED;
    if (job->array_id[0])
        return stated("array", job->array_id, strlen(job->array_id));
    if (is_known(job->array_index))
        return UNSTATED;
    /* A loop around sbatch is an array in all but name. */
    int64_t minute = job->submitted_ms / MINUTE_MS;
    return is_known(job->submitted_ms) ? stated("minute", &minute, sizeof minute) : 0;
}

/* Such tasks are one submission until none has run for an hour. */
static void number_unstated(struct run *runs, size_t count)
{
    uint32_t number = UNSTATED;
    double busy_until_ms = -INFINITY;
    for (struct run *run = runs; run < runs + count; run++) {
        if (run->submission != UNSTATED)
            continue;
        double started_ms = (double)run->started_ms;
        number += started_ms > busy_until_ms + HOUR_MS;
        busy_until_ms =
            fmax(busy_until_ms, started_ms + fmax((double)run->figures[RESOURCE_WALL], 0));
        run->submission = number;
    }
}

static int compare_submissions(const void *left, const void *right)
{
    int order = compare_numbers(((const struct run *)left)->submission,
                                ((const struct run *)right)->submission);
    return order ? order : run_compare_starts(left, right);
}

size_t submission_end(const struct run *runs, size_t count, size_t first)
{
    size_t end = first + 1;
    while (end < count && same_submission(&runs[first], &runs[end]))
        end++;
    return end;
}

void submissions_gather(struct run *runs, size_t count)
{
    number_unstated(runs, count);
    qsort(runs, count, sizeof *runs, compare_submissions);
    /* Each takes its submission's start, and a place that keeps the submission in one piece. */
    for (size_t i = 0; i < count; i++) {
        if (i && same_submission(&runs[i - 1], &runs[i]))
            runs[i].started_ms = runs[i - 1].started_ms;
        runs[i].sequence = (uint32_t)i;
    }
    qsort(runs, count, sizeof *runs, run_compare_starts);
}
