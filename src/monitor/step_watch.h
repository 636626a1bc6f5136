/* Follows the scheduler's steps on this node, and takes in each `jobmon run` that has ended. */
#pragma once

#include "cgroup/notices.h"
#include "monitor/inbox.h"
#include "monitor/live_step.h"
#include "monitor/part_poll.h"

/* Zeroed, it is ready for its first poll. */
struct step_watch {
    struct part_tally ended;
    const struct step_scheme *scheme; /* NULL if the job has no steps in cgroups */
    struct cgroup_notices notices;
    unsigned changes; /* of which there was notice since the last look */
    struct budget notice_budget, routine_budget;
    struct live_step *live;
    size_t count, capacity;
    int64_t highest_number; /* of the steps so far */
    int64_t began_ms;       /* by clock_uptime_ms(): when the last one did */

    /* On the job's time axis: the last look, the last poll, and the last that missed nothing. */
    int64_t looked_ms, polled_ms, seen_ms;
    struct memory_reading job_memory; /* at the last look, like the next two */
    int64_t job_cpu_us;
    int64_t stepless_bytes; /* in the job and in no step, such as what an earlier one left */
    int64_t job_high_bytes; /* since then */

    int64_t ended_cpu_us, ended_kills; /* of the job's, what is in no live step and is settled */
    struct part_use unseen;            /* of steps that no look has met */
    struct part_span unseen_span;
    bool is_finished;
};

/*
 * A descriptor that is readable when a step has begun or ended; then call step_watch_take_notice(),
 * and poll. It is -1 if there is none, or none until `*from_ms`.
 */
int step_watch_notice_fd(const struct step_watch *watch, int64_t now_ms, int64_t *from_ms);
void step_watch_take_notice(struct step_watch *watch, int64_t now_ms);

/* True if the parts should be written now. */
bool step_watch_poll(struct step_watch *watch, const struct part_poll *poll);

void step_watch_add_run(struct step_watch *watch, const struct inbox_message *run,
                        struct part_span span);

void step_watch_put(const struct step_watch *watch, struct parts_text *text);
void step_watch_close(struct step_watch *watch);
