/* How a job ended. */
#include "merge/outcome.h"

static bool saw_script_end(const struct job *job)
{
    return job->end_reason == END_PROCESS_EXIT || job->end_reason == END_STOP;
}

static bool tells_more_of_the_end(const struct job *a, const struct job *b)
{
    if (is_known(a->exit_status) != is_known(b->exit_status))
        return is_known(a->exit_status);
    if (a->state != b->state)
        return more_telling_state(a->state, b->state) == a->state;
    /* The monitors of other nodes are ended by a signal even when all went well. */
    return saw_script_end(a) && !saw_script_end(b);
}

void take_monitors_outcome(struct job *row, const struct job *first, struct record *const *monitors,
                           size_t count)
{
    const struct job *best = first;
    const struct job *running = NULL;
    bool saw_oom = false;
    for (size_t i = 0; i < count; i++) {
        const struct job *job = &monitors[i]->job;
        if (tells_more_of_the_end(job, best))
            best = job;
        if (job->state == STATE_RUNNING && (!running || job == first))
            running = job;
        saw_oom |= job->state == STATE_OOM;
    }
    /* A status ends the job, unless it was one task's and the first monitor has outlived it. */
    if (running && (!is_known(best->exit_status) ||
                    (running == first && job_period(running).last_ms > job_period(best).last_ms)))
        best = running;
    row->state = saw_oom && best->state == STATE_FAILED ? STATE_OOM : best->state;
    row->exit_status = best->exit_status;
    row->end_reason = best->end_reason;
}

void take_scheduler_outcome(struct job *row, const struct job *import)
{
    bool row_is_open = row->state == STATE_RUNNING || row->state == STATE_LOST;
    if (!job_is_finished(import)) {
        /* The job has outlived a monitor that only saw its own process end. */
        bool went_on = row->state == STATE_ENDED && import->state == STATE_RUNNING &&
                       is_known(row->monitored_ms) && import->wall_ms > row->monitored_ms;
        if (!row->state || went_on)
            row->state = import->state;
        return;
    }
    if (import->state == STATE_ENDED && row->state && !row_is_open)
        return;
    /* In a shared cgroup, the victim may have been another job's. */
    bool was_killed = row->scope != SCOPE_SHARED &&
                      (row->state == STATE_OOM || row->totals[METRIC_OOM_KILLS] > 0);
    enum job_state state = import->state == STATE_FAILED && was_killed ? STATE_OOM : import->state;
    if (is_known(import->exit_status) || (state == STATE_SUCCEEDED) != (row->exit_status == 0))
        row->exit_status = import->exit_status;
    row->state = state;
}
