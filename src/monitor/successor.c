/* Moves the monitor on to another process of its job. */
#include "monitor/successor.h"

#include "base/clock.h"
#include "monitor/errands.h"
#include "monitor/next_task.h"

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

bool successor_watch_next_task(struct monitor *monitor)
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
        int result = monitor_poll(monitor, false, &error);
        /* A phase that the wrapper began goes on in the job. */
        if (mark.name[0])
            errands_begin_phase(&monitor->recorder, &mark, result < 0);
        monitor_write_changes(monitor);
    }
}

bool successor_watch_outer_job(struct monitor *monitor)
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
