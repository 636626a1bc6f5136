/* Takes marks and ended runs from the inbox to the watchers of phases and steps. */
#include "monitor/errands.h"

#include "base/clock.h"

void errands_listen(struct inbox *inbox, const struct plan *plan)
{
    int64_t pid_namespace = plan->status.pid_namespace;
    enum inbox_kind kind = plan->is_run ? INBOX_RUN : INBOX_PROCESS;
    if (!plan->watched.pid ||
        !inbox_listen(inbox, inbox_of_process(kind, pid_namespace, plan->watched.pid)))
        inbox_listen(inbox, inbox_of_process(INBOX_PROCESS, pid_namespace, getpid()));
    if (plan->job_inbox.kind == INBOX_JOB && inbox->listeners[1] < 0)
        inbox_listen(inbox, plan->job_inbox);
}

static int64_t offset_of(const struct recorder *recorder, int64_t at_ms, int64_t now_ms)
{
    return MAX(MIN(at_ms, now_ms) - recorder->origin_ms, 0);
}

void errands_begin_phase(struct recorder *recorder, const struct inbox_message *mark, bool is_late)
{
    struct phase_watch *phases = &recorder->parts.phases;
    if (is_late)
        phase_watch_begin_late(phases, mark->name,
                               offset_of(recorder, mark->at_ms, clock_uptime_ms()));
    else
        phase_watch_begin(phases, mark->name, recorder->plan->status.rss_bytes);
    recorder->parts_are_dirty = true;
}

void errands_add_run(struct recorder *recorder, const struct inbox_message *run, bool is_below,
                     int64_t now_ms)
{
    struct job *job = recorder->job;
    int64_t to_ms = offset_of(recorder, run->at_ms, now_ms);
    struct part_span span = {MAX(to_ms - MAX(run->wall_ms, 0), 0), to_ms};
    if (!recorder->has_sampled)
        return;
    step_watch_add_run(&recorder->parts.steps, run, span);
    /* Through /proc, a run knows of peaks in the job's own processes that the job's polls miss. */
    if (is_below && job->memory_source == SOURCE_PROC) {
        job->max_rss_bytes = MAX(job->max_rss_bytes, run->max_rss_bytes);
        phase_watch_raise(&recorder->parts.phases, span.from_ms, run->max_rss_bytes);
    }
    recorder->parts_are_dirty = true;
}
