/* A running monitor's polls and writes. */
#include "monitor/monitor.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"

enum {
    /* A cgroup that is full of page cache reports its limit a hundred times a second. */
    KERNEL_EVENT_PAUSE_MS = 50,
    LAST_POLL_TRIES = 3,
    LAST_POLL_AGAIN_MS = 5,
};

void monitor_write_stderr(const char *prefix, const char *message)
{
    char printable[sizeof(struct error)];
    char line[sizeof printable + 32];
    TEXT_FORMAT(line, "jobmon: %s%s\n", prefix,
                text_printable(printable, sizeof printable, message));
    file_write_all(STDERR_FILENO, line, strlen(line));
}

void monitor_report(const struct monitor *monitor, const char *prefix, const char *message)
{
    if (monitor->is_foreground)
        monitor_write_stderr(prefix, message);
    link_send_warning(monitor->plan->link_fd, message);
    writer_log(&monitor->recorder.writer, message);
}

void monitor_check_write(struct monitor *monitor, int result, const struct error *error)
{
    if (result == -EALREADY) {
        /* Another monitor took the folder while this one could not create it. */
        monitor->end_reason = END_STOP;
    } else if (result < 0 && !monitor->has_warned_of_writes) {
        monitor->has_warned_of_writes = true;
        monitor_report(monitor, "warning: ", error->text);
    }
}

void monitor_write_changes(struct monitor *monitor)
{
    struct error error;
    monitor_check_write(monitor, recorder_write_changes(&monitor->recorder, &error), &error);
}

int monitor_poll(struct monitor *monitor, bool woken_by_kernel, struct error *error)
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
        monitor_report(monitor, "", error->text);
        monitor->is_polling = false;
        monitor->end_reason = END_FAILED_POLLS;
    }
    return result;
}

int monitor_poll_for_part(struct monitor *monitor, enum poll_cause cause)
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

void monitor_poll_last(struct monitor *monitor)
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
    monitor_report(monitor, "warning: ", error.text);
}
