/* Reads the signs of progress, and starts the reporter at a stall. */
#pragma once

#include "monitor/plan.h"
#include "monitor/probe.h"
#include "monitor/stall.h"

struct stall_watch {
    struct stall_tracker tracker;
    bool has_begun;
    bool was_suspended;
    bool reporter_has_run;
    int64_t last_poll_ms;
    pid_t reporter; /* the child that writes the snapshot and runs on_stall, or 0 */
    int64_t reporter_deadline_ms;
};

/* What one poll knows. Times are from the job's start. */
struct stall_poll {
    int64_t at_ms;
    int64_t cpu_us; /* without the monitor's own */
    const struct sample *totals;
    const struct sample *latest;
    int dir_fd; /* the job folder, or -1 */
    struct gpu_signs gpus;
};

/* Zeroed, a watch is ready. It updates the plan's job. True if a stall began or ended. */
bool stall_watch_poll(struct stall_watch *watch, struct plan *plan, struct probe *probe,
                      const struct stall_poll *poll);

/* After SIGCHLD. */
void stall_watch_reap(struct stall_watch *watch);
/* Ends the reporter and its on_stall command, without waiting for them. */
void stall_watch_close(struct stall_watch *watch);
