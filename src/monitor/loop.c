/* The monitor's life: a first poll, a loop with one wait, and a last poll. */
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/pages.h"
#include "monitor/ending.h"
#include "monitor/errands.h"
#include "monitor/successor.h"

_Static_assert((int)PEAK_WATCH_FDS <= (int)LIFETIME_MAX_KERNEL_FDS &&
                   (int)INBOX_FDS == (int)LIFETIME_INBOX_FDS,
               "too many descriptors to wait on");

/* Errors after which creating the folder is worth another try. */
static bool is_transient(int result)
{
    return result == -ENOSPC || result == -EDQUOT || result == -EIO || result == -ESTALE;
}

/* Takes the first sample, and reports to the command. False if the monitor must exit. */
static bool begin(struct monitor *monitor)
{
    struct plan *plan = monitor->plan;
    struct error error;
    struct error poll_error;
    int result = lifetime_open(&monitor->lifetime, &plan->watched, &error);
    bool goes_on = result == 0;
    recorder_open(&monitor->recorder, plan);
    errands_listen(&monitor->inbox, plan);
    if (goes_on) {
        int poll_result = monitor_poll(monitor, false, &poll_error);
        result = recorder_write_changes(&monitor->recorder, &error);
        monitor->has_warned_of_writes = result < 0;
        /* `run` wants its summary, with or without a folder. */
        goes_on =
            monitor->recorder.writer.claim.dir_fd >= 0 || is_transient(result) || plan->is_run;
        if (result == 0 && poll_result < 0 && !monitor->is_foreground)
            result =
                error_set(&error, poll_result, "the first poll failed: %.700s", poll_error.text);
    }
    if (result == -EALREADY)
        writer_disable(&monitor->recorder.writer);
    if (result < 0 && monitor->is_foreground)
        monitor_write_stderr(goes_on || result == -EALREADY ? "warning: " : "", error.text);
    link_send_started(plan->link_fd, result, result < 0 ? error.text : plan->place.path);
    if (!plan->is_run)
        close_fd(&plan->link_fd);
    if (!goes_on && result == -EALREADY)
        monitor->end_reason = END_STOP;
    return goes_on;
}

static enum wake_reason wait_for_event(struct monitor *monitor)
{
    struct wake_sources others = {monitor->plan->link_fd, -1};
    int64_t now_ms = clock_uptime_ms();
    int64_t until_ms = monitor->heartbeat_due_ms;
    int64_t poll_due_ms = monitor->is_polling ? pace_due_ms(&monitor->pace) : INT64_MAX;
    int64_t listen_from_ms =
        MAX(monitor->ignore_events_until_ms, pace_allows_event_ms(&monitor->pace));
    bool listens = monitor->is_polling && now_ms >= listen_from_ms;
    /* A heartbeat can wait a little for a poll, which saves a wake-up. */
    if (poll_due_ms < until_ms + SECOND_MS)
        until_ms = poll_due_ms;
    if (monitor->is_polling && !listens)
        until_ms = MIN(until_ms, listen_from_ms);
    if (monitor->is_polling) {
        int64_t from_ms;
        others.steps_fd = step_watch_notice_fd(&monitor->recorder.parts.steps, now_ms, &from_ms);
        until_ms = MIN(until_ms, MIN(from_ms, part_pace_due_ms(&monitor->part_pace)));
    }
    int64_t caller_due_ms = inbox_poll_fds(&monitor->inbox, others.inbox);
    until_ms = MIN(until_ms, MIN(caller_due_ms, monitor->trial.due_ms));
    /* So can a look at the parent. */
    if (monitor->adoption.due_ms < until_ms - SECOND_MS / 4)
        until_ms = monitor->adoption.due_ms;
    if (listens) {
        peak_watch_poll_fds(&monitor->recorder.peaks, others.kernel);
        others.kernel_count = PEAK_WATCH_FDS;
    }
    return lifetime_wait(&monitor->lifetime, until_ms, &others);
}

static void do_what_is_due(struct monitor *monitor, bool woken_by_kernel)
{
    struct error error;
    int64_t now_ms = clock_uptime_ms();
    wrapper_trial_look(&monitor->trial, monitor->plan, now_ms);
    if (adoption_holds_job_up(&monitor->adoption, now_ms)) {
        monitor->end_reason = END_IN_THE_WAY;
        monitor_report(monitor, "warning: ",
                       "the monitor became a child of the job, and left so that the job could end; "
                       "use 'jobmon run', or give the container an init (--init)");
        return;
    }
    if (monitor->is_polling && (woken_by_kernel || now_ms >= pace_due_ms(&monitor->pace)))
        monitor_poll(monitor, woken_by_kernel, &error);
    else if (now_ms >= part_pace_due_ms(&monitor->part_pace))
        monitor_poll_for_part(monitor, POLL_CHEAP);
    if (now_ms < monitor->heartbeat_due_ms) {
        monitor_write_changes(monitor);
        return;
    }
    monitor->heartbeat_due_ms = now_ms + HEARTBEAT_MS;
    monitor_check_write(monitor, recorder_write_heartbeat(&monitor->recorder, &error), &error);
}

/* Returns true with `outcome` filled if `run` has reported its command's end. */
static bool poll_until_end(struct monitor *monitor, struct command_outcome *outcome)
{
    bool is_run = monitor->plan->is_run;
    /* The polls of `run` can end early, but its monitor stays for the command's status. */
    while (monitor->end_reason == END_UNKNOWN || (is_run && !monitor->is_polling)) {
        enum wake_reason reason = wait_for_event(monitor);
        enum end_reason end = is_run ? END_RUN_KILLED : END_PROCESS_EXIT;
        if (successor_watch_outer_job(monitor) && reason == WAKE_WATCHED_ENDED)
            continue;
        if (reason == WAKE_INBOX || monitor->inbox.caller_fd >= 0)
            errands_serve(monitor);
        switch (reason) {
        case WAKE_STEPS:
            step_watch_take_notice(&monitor->recorder.parts.steps, clock_uptime_ms());
            monitor_poll_for_part(monitor, POLL_THOROUGH);
            do_what_is_due(monitor, false);
            continue;
        case WAKE_CHILD:
            stall_watch_reap(&monitor->recorder.stalls);
            /* fall through */
        case WAKE_TIME:
        case WAKE_INBOX:
        case WAKE_KERNEL:
            if (reason == WAKE_KERNEL)
                recorder_expect_kill(&monitor->recorder);
            do_what_is_due(monitor, reason == WAKE_KERNEL);
            continue;
        case WAKE_SIGNAL:
            /* A scheduler that signals every process has signalled the command too. */
            if (is_run) {
                do_what_is_due(monitor, true);
                continue;
            }
            end = END_SIGNAL;
            break;
        case WAKE_STOP:
            end = END_STOP;
            break;
        case WAKE_WATCHED_ENDED:
            if (successor_watch_next_task(monitor))
                continue;
            break;
        case WAKE_LINK:
            break;
        }
        bool has_outcome =
            reason == WAKE_LINK && link_receive_outcome(monitor->plan->link_fd, outcome);
        if (monitor->end_reason == END_UNKNOWN)
            monitor->end_reason = has_outcome ? END_PROCESS_EXIT : end;
        return has_outcome;
    }
    return false;
}

static void finish(struct monitor *monitor, const struct command_outcome *outcome)
{
    struct recorder *recorder = &monitor->recorder;
    struct error error;
    int64_t late_rss_bytes = series_file_last_rss_bytes(&recorder->writer.series);
    errands_serve(monitor);
    inbox_close(&monitor->inbox);
    ending_conclude(monitor->plan, &monitor->lifetime, monitor->end_reason);
    if (monitor->is_polling) {
        monitor_poll_last(monitor);
        /* The sample can change the scope, and the scheduler may have given its reason since. */
        ending_conclude(monitor->plan, &monitor->lifetime, monitor->end_reason);
    }
    monitor_check_write(monitor, recorder_write_end(recorder, outcome, &error), &error);
    if (recorder->command.warning.text[0])
        monitor_report(monitor, "warning: ", recorder->command.warning.text);
    if (outcome)
        link_send_summary(monitor->plan->link_fd, recorder->job,
                          MAX(late_rss_bytes, series_file_last_rss_bytes(&recorder->writer.series)),
                          recorder->writer.claim.dir_fd >= 0 ? monitor->plan->place.path : "");
    /* Someone is waiting for `watch` to exit. */
    if (monitor->is_foreground || !ending_is_in_doubt(monitor->plan))
        return;
    writer_hand_over(&recorder->writer);
    ending_settle(monitor->plan, &monitor->lifetime);
    recorder->job->state = job_state_from_evidence(recorder->job);
    writer_amend(&recorder->writer, recorder->job, &monitor->plan->status);
}

int monitor_run(struct plan *plan)
{
    /* On the edge of a page, it dirties one fewer. */
    static _Alignas(4096) struct monitor monitor;
    struct command_outcome outcome;
    const char *id = plan->target.job.source_id;
    int64_t now_ms = clock_uptime_ms();
    monitor.plan = plan;
    monitor.is_foreground = plan->link_fd < 0;
    monitor.is_polling = true;
    monitor.inbox = NO_INBOX;
    monitor.heartbeat_due_ms = now_ms + HEARTBEAT_MS;
    prctl(PR_SET_NAME, MONITOR_PROCESS_NAME);
    pace_init(&monitor.pace, plan->interval_ms, now_ms,
              hash_bytes(HASH_START, id, strlen(id)) >> 8);
    wrapper_trial_begin(&monitor.trial, plan, now_ms);
    if (chdir("/") < 0 && monitor.is_foreground)
        monitor_write_stderr("warning: ", "cannot leave the working directory");
    if (begin(&monitor)) {
        if (!monitor.lifetime.watched_ended || plan->outer_count)
            recorder_start_gpus(&monitor.recorder);
        adoption_init(&monitor.adoption, plan->job_pid,
                      plan->starter ? plan->job_start_ticks : UNKNOWN, now_ms);
        finish(&monitor, poll_until_end(&monitor, &outcome) ? &outcome : NULL);
    }
    inbox_close(&monitor.inbox);
    recorder_close(&monitor.recorder);
    /* If the job is still there, a `stop` has the summary to print, or may yet come. */
    if ((monitor.lifetime.watched_ended && monitor.end_reason != END_STOP) ||
        monitor.end_reason == END_CGROUP_REMOVED)
        summary_hand_over(&plan->summary, plan->place.path, plan->target.job.source_id);
    bool failed = monitor.end_reason == END_UNKNOWN || monitor.end_reason == END_FAILED_POLLS;
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int monitor_main(int argc, char **argv)
{
    static struct plan plan;
    int64_t fd = -1;
    bool has_fd = argc == 2 && parse_count(span_of(argv[1]), &fd) == 0 && fd <= INT_MAX;
    ssize_t length = has_fd ? read((int)fd, &plan, sizeof plan) : -1;
    if (plan.layout != plan_layout() || length != (ssize_t)plan_used_bytes(&plan)) {
        monitor_write_stderr("", "this program is run by jobmon " JOBMON_VERSION
                                 "; see 'jobmon --help'");
        return EXIT_FAILURE;
    }
    close((int)fd);
    pages_release_empty(&plan, MIN((size_t)length + (size_t)getpagesize(), sizeof plan));
    return monitor_run(&plan);
}
