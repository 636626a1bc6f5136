/* Starts jobmon-gpu, talks to it and ends it. Nothing here waits for it without a bound. */
#pragma once

#include <limits.h>

#include "gpu/reading.h"
#include "monitor/request.h"

/* How to start it. Zeroed, the job gets none. It holds no pointers. */
struct gpu_plan {
    bool is_wanted;
    bool is_expected; /* by --gpu on or by the scheduler, so a lack of figures is worth a word */
    pid_t environment_of;
    int64_t interval_ms;
    char program[PATH_MAX]; /* "" if it is not installed */
    char sysroot[PATH_MAX];
};

struct gpu_helper {
    pid_t pid;   /* 0 once it has been reaped */
    int channel; /* -1 once it has closed, or the helper was killed */
    int wait_status;
};

/* Decides whether the job gets a helper. It touches no driver. */
void gpu_plan_make(struct gpu_plan *plan, const struct monitor_request *request,
                   const struct target *target);

/* It is this process's child, holds none of its files, and dies with it. */
int gpu_helper_start(struct gpu_helper *helper, const struct gpu_plan *plan,
                     const struct target *target, pid_t job_pid);

/* Returns 0, -EAGAIN, -EPIPE at its end, or -EPROTO for what this release cannot read. */
int gpu_helper_receive(const struct gpu_helper *helper, struct gpu_reading *reading);
/* Whether something came before the deadline, which is by clock_uptime_ms(). */
bool gpu_helper_await(const struct gpu_helper *helper, int64_t deadline_ms);
bool gpu_helper_send(const struct gpu_helper *helper, struct gpu_request request);

void gpu_helper_kill(struct gpu_helper *helper);
/* True if it has ended just now. */
bool gpu_helper_reap(struct gpu_helper *helper);
/* Kills it, and gives it a moment to go. One that a driver holds is left behind. */
void gpu_helper_end(struct gpu_helper *helper);
