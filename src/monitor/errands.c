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

/* `is_below`: the `run` descends from the watched process. */
static void add_run(struct recorder *recorder, const struct inbox_message *run, bool is_below,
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

/* Serves one caller. False if there was none. */
static bool serve_inbox(struct monitor *monitor)
{
    struct inbox *inbox = &monitor->inbox;
    struct inbox_message message;
    int64_t now_ms = clock_uptime_ms();
    int result = inbox_receive(inbox, now_ms, &message);
    if (result < 0)
        return result != -EAGAIN;
    if (message.subject == INBOX_STEP) {
        add_run(&monitor->recorder, &message, inbox->is_by_process, now_ms);
    } else {
        /* A `mark` that has given up has let the job go on, so a sample would come too late. */
        result =
            inbox_caller_has_left(inbox) ? -ETIMEDOUT : monitor_poll_for_part(monitor, POLL_MARK);
        errands_begin_phase(&monitor->recorder, &message, result < 0);
    }
    monitor_write_changes(monitor);
    inbox_answer(inbox, result);
    return true;
}

/* No poll may come between late marks, or it would count for the wrong phase. */
void errands_serve(struct monitor *monitor)
{
    for (int served = 0; served <= INBOX_FDS * INBOX_QUEUE_LENGTH && serve_inbox(monitor);
         served++) {
    }
}
