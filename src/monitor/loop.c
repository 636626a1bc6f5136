/* The monitor's life: a first poll, a loop with one wait, and a last poll. */
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/pages.h"
#include "monitor/adoption.h"
#include "monitor/ending.h"
#include "monitor/errands.h"
#include "monitor/lifetime.h"
#include "monitor/link.h"
#include "monitor/next_task.h"
#include "monitor/pace.h"
#include "monitor/part_pace.h"
#include "monitor/recorder.h"
#include "monitor/wrapper.h"

_Static_assert((int)PEAK_WATCH_FDS <= (int)LIFETIME_MAX_KERNEL_FDS &&
                   (int)INBOX_FDS == (int)LIFETIME_INBOX_FDS,
               "too many descriptors to wait on");

enum {
    /* A cgroup that is full of page cache reports its limit a hundred times a second. */
    KERNEL_EVENT_PAUSE_MS = 50,
    LAST_POLL_TRIES = 3,
    LAST_POLL_AGAIN_MS = 5,
};

struct monitor {
    struct plan *plan;
    struct lifetime lifetime;
    struct pace pace;
    struct part_pace part_pace;
    struct inbox inbox;
    struct recorder recorder;
    struct wrapper_trial trial;
    struct adoption adoption;
    bool is_foreground;
    bool is_polling;
    bool has_warned_of_writes;
    enum end_reason end_reason;
    int64_t heartbeat_due_ms;
    int64_t ignore_events_until_ms; /* the kernel's memory events */
};

static void write_stderr(const char *prefix, const char *message)
{
    char printable[sizeof(struct error)];
    char line[sizeof printable + 32];
    TEXT_FORMAT(line, "jobmon: %s%s\n", prefix,
                text_printable(printable, sizeof printable, message));
    file_write_all(STDERR_FILENO, line, strlen(line));
}

/* Goes to each that exists: the terminal of `watch`, the command of `run`, the folder's log. */
static void report_problem(const struct monitor *monitor, const char *prefix, const char *message)
{
    if (monitor->is_foreground)
        write_stderr(prefix, message);
    link_send_warning(monitor->plan->link_fd, message);
    writer_log(&monitor->recorder.writer, message);
}

static void check_write(struct monitor *monitor, int result, const struct error *error)
{
    if (result == -EALREADY) {
        /* Another monitor took the folder while this one could not create it. */
        monitor->end_reason = END_STOP;
    } else if (result < 0 && !monitor->has_warned_of_writes) {
        monitor->has_warned_of_writes = true;
        report_problem(monitor, "warning: ", error->text);
    }
}

static int poll_once(struct monitor *monitor, bool woken_by_kernel, struct error *error)
{
    int64_t now_ms = clock_uptime_ms();
    int64_t again_in_ms = UNKNOWN;
    enum poll_cause cause =
        pace_wants_thorough(&monitor->pace, now_ms) ? POLL_THOROUGH : POLL_CHEAP;
    int result = recorder_poll(&monitor->recorder, woken_by_kernel ? POLL_KERNEL_EVENT : cause,
                               now_ms, &again_in_ms, error);
    bool goes_on = pace_polled(&monitor->pace, now_ms, result == 0);
    monitor->pace.hears_every_event = monitor->recorder.peaks.group_kill.is_enabled;
    if (is_known(again_in_ms))
        pace_request_extra(&monitor->pace, now_ms, again_in_ms);
    if (woken_by_kernel)
        monitor->ignore_events_until_ms =
            result == 0 ? now_ms + KERNEL_EVENT_PAUSE_MS : pace_due_ms(&monitor->pace);

    if (result == -ENODEV && monitor->plan->ends_with_cgroup) {
        monitor->is_polling = false;
        monitor->end_reason = END_CGROUP_REMOVED;
    } else if (!goes_on) {
        error_format_prefix(error, "gave up after %d failed polls in a row",
                            FAILED_POLLS_TO_GIVE_UP);
        report_problem(monitor, "", error->text);
        monitor->is_polling = false;
        monitor->end_reason = END_FAILED_POLLS;
    }
    return result;
}

/* Marks and steps have their own budgets, and only the regular polls decide when to give up. */
static int poll_for_part(struct monitor *monitor, enum poll_cause cause)
{
    struct error unused;
    int64_t now_ms = clock_uptime_ms();
    int64_t again_in_ms = UNKNOWN;
    int result = monitor->is_polling
                     ? recorder_poll(&monitor->recorder, cause, now_ms, &again_in_ms, &unused)
                     : -EIO;
    part_pace_begin(&monitor->part_pace,
                    cause == POLL_MARK ? now_ms : monitor->recorder.parts.steps.began_ms);
    part_pace_polled(&monitor->part_pace, now_ms, monitor->plan->interval_ms, again_in_ms);
    return result;
}

/* Serves one caller. False if there was none. */
static bool serve_inbox(struct monitor *monitor)
{
    struct inbox *inbox = &monitor->inbox;
    struct inbox_message message;
    struct error error;
    int64_t now_ms = clock_uptime_ms();
    int result = inbox_receive(inbox, now_ms, &message);
    if (result < 0)
        return result != -EAGAIN;
    if (message.subject == INBOX_STEP) {
        errands_add_run(&monitor->recorder, &message, inbox->is_by_process, now_ms);
    } else {
        /* A `mark` that has given up has let the job go on, so a sample would come too late. */
        result = inbox_caller_has_left(inbox) ? -ETIMEDOUT : poll_for_part(monitor, POLL_MARK);
        errands_begin_phase(&monitor->recorder, &message, result < 0);
    }
    check_write(monitor, recorder_write_changes(&monitor->recorder, &error), &error);
    inbox_answer(inbox, result);
    return true;
}

/* No poll may come between late marks, or it would count for the wrong phase. */
static void serve_waiting_callers(struct monitor *monitor)
{
    for (int served = 0; served <= INBOX_FDS * INBOX_QUEUE_LENGTH && serve_inbox(monitor);
         served++) {
    }
}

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
        int poll_result = poll_once(monitor, false, &poll_error);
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
        write_stderr(goes_on || result == -EALREADY ? "warning: " : "", error.text);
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
        report_problem(monitor, "warning: ",
                       "the monitor became a child of the job, and left so that the job could end; "
                       "use 'jobmon run', or give the container an init (--init)");
        return;
    }
    if (monitor->is_polling && (woken_by_kernel || now_ms >= pace_due_ms(&monitor->pace)))
        poll_once(monitor, woken_by_kernel, &error);
    else if (now_ms >= part_pace_due_ms(&monitor->part_pace))
        poll_for_part(monitor, POLL_CHEAP);
    if (now_ms < monitor->heartbeat_due_ms) {
        check_write(monitor, recorder_write_changes(&monitor->recorder, &error), &error);
        return;
    }
    monitor->heartbeat_due_ms = now_ms + HEARTBEAT_MS;
    check_write(monitor, recorder_write_heartbeat(&monitor->recorder, &error), &error);
}

static void watch_instead(struct monitor *monitor, const struct process_handle *handle)
{
    struct plan *plan = monitor->plan;
    process_handle_close(&plan->watched);
    plan->watched = *handle;
    plan->status.watched_pid = handle->pid;
    lifetime_watch(&monitor->lifetime, &plan->watched);
    errands_listen(&monitor->inbox, plan);
    gpu_watch_follow(monitor->recorder.gpus, handle->pid);
}

static bool watch_next_task(struct monitor *monitor)
{
    struct process task;
    if (!next_task_find(monitor->plan, &task))
        return false;
    struct process_handle handle;
    process_handle_open(&handle, task.pid);
    watch_instead(monitor, &handle);
    return true;
}

static void adopt_outer_job(struct monitor *monitor, struct outer_job *outer, int64_t now_ms)
{
    struct plan *plan = monitor->plan;
    struct error error;
    struct inbox_message mark = {INBOX_MARK, .at_ms = now_ms};
    TEXT_COPY(mark.name, monitor->recorder.parts.phases.name);
    watch_instead(monitor, &outer->watched);
    adoption_init(&monitor->adoption, plan->watched.pid, plan->watched.start_ticks, now_ms);
    if (plan->watched.pid == plan->batch_script.pid)
        process_handle_close(&plan->batch_script);
    if (monitor->lifetime.watched_ended) {
        target_close(&outer->target);
    } else if (recorder_switch_to(&monitor->recorder, outer) == -EALREADY) {
        monitor->is_polling = false;
        monitor->end_reason = END_STOP;
    } else {
        int result = poll_once(monitor, false, &error);
        /* A phase that the wrapper began goes on in the job. */
        if (mark.name[0])
            errands_begin_phase(&monitor->recorder, &mark, result < 0);
        check_write(monitor, recorder_write_changes(&monitor->recorder, &error), &error);
    }
}

/* Goes past each process that has ended and was only a wrapper. False if there was none. */
static bool watch_outer_job(struct monitor *monitor)
{
    bool has_moved = false;
    while (monitor->lifetime.watched_ended && monitor->end_reason == END_UNKNOWN) {
        int64_t now_ms = clock_uptime_ms();
        struct outer_job *outer = wrapper_trial_pass_on(&monitor->trial, monitor->plan,
                                                        monitor->lifetime.exit_status, now_ms);
        if (!outer)
            break;
        adopt_outer_job(monitor, outer, now_ms);
        has_moved = true;
    }
    return has_moved;
}

/* Returns true with `outcome` filled if `run` has reported its command's end. */
static bool poll_until_end(struct monitor *monitor, struct command_outcome *outcome)
{
    bool is_run = monitor->plan->is_run;
    /* The polls of `run` can end early, but its monitor stays for the command's status. */
    while (monitor->end_reason == END_UNKNOWN || (is_run && !monitor->is_polling)) {
        enum wake_reason reason = wait_for_event(monitor);
        enum end_reason end = is_run ? END_RUN_KILLED : END_PROCESS_EXIT;
        if (watch_outer_job(monitor) && reason == WAKE_WATCHED_ENDED)
            continue;
        if (reason == WAKE_INBOX || monitor->inbox.caller_fd >= 0)
            serve_waiting_callers(monitor);
        switch (reason) {
        case WAKE_STEPS:
            step_watch_take_notice(&monitor->recorder.parts.steps, clock_uptime_ms());
            poll_for_part(monitor, POLL_THOROUGH);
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
            if (watch_next_task(monitor))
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

static void take_last_sample(struct monitor *monitor)
{
    struct recorder *recorder = &monitor->recorder;
    struct job *job = recorder->job;
    struct error error;
    int64_t unused;
    for (int try = 1; try <= LAST_POLL_TRIES; try++) {
        int result = recorder_poll(recorder, POLL_LAST, clock_uptime_ms(), &unused, &error);
        if (result == 0 || result == -ENODEV)
            return;
        poll(NULL, 0, LAST_POLL_AGAIN_MS);
    }
    /* With over a tenth of the job unseen, its figures are only a floor. */
    int64_t age_ms = clock_uptime_ms() - recorder->origin_ms;
    if (job->wall_ms < age_ms - age_ms / 10 && job->scope == SCOPE_JOB)
        job->scope = SCOPE_PARTIAL;
    error_format_prefix(&error, "the last poll failed");
    report_problem(monitor, "warning: ", error.text);
}

static void finish(struct monitor *monitor, const struct command_outcome *outcome)
{
    struct recorder *recorder = &monitor->recorder;
    struct error error;
    int64_t late_rss_bytes = series_file_last_rss_bytes(&recorder->writer.series);
    serve_waiting_callers(monitor);
    inbox_close(&monitor->inbox);
    ending_conclude(monitor->plan, &monitor->lifetime, monitor->end_reason);
    if (monitor->is_polling) {
        take_last_sample(monitor);
        /* The sample can change the scope, and the scheduler may have given its reason since. */
        ending_conclude(monitor->plan, &monitor->lifetime, monitor->end_reason);
    }
    check_write(monitor, recorder_write_end(recorder, outcome, &error), &error);
    if (recorder->command.warning.text[0])
        report_problem(monitor, "warning: ", recorder->command.warning.text);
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
    static struct monitor monitor;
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
        write_stderr("warning: ", "cannot leave the working directory");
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
        write_stderr("", "this program is run by jobmon " JOBMON_VERSION "; see 'jobmon --help'");
        return EXIT_FAILURE;
    }
    close((int)fd);
    pages_release_empty(&plan, MIN((size_t)length + (size_t)getpagesize(), sizeof plan));
    return monitor_run(&plan);
}
