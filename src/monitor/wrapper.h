/*
 * A subshell or a wrapper around `jobmon start` is on trial. If it goes on to do work it is the
 * job, and if it ends first the job is the process above it.
 */
#pragma once

#include "monitor/plan.h"

struct wrapper_trial {
    pid_t awaited; /* its child that led to the monitor */
    int64_t began_ms;
    int64_t free_ms;   /* when `awaited` was last seen alive */
    int64_t cpu_ticks; /* its own, until then */
    int64_t due_ms;    /* the next look; INT64_MAX if there is no trial */
    size_t next_outer;
};

void wrapper_trial_begin(struct wrapper_trial *trial, const struct plan *plan, int64_t now_ms);

/* Ends the trial if the watched process shows work. */
void wrapper_trial_look(struct wrapper_trial *trial, struct plan *plan, int64_t now_ms);

/* The watched process has ended. Returns what to watch instead, or NULL if it was the job. */
struct outer_job *wrapper_trial_pass_on(struct wrapper_trial *trial, struct plan *plan,
                                        int64_t exit_status, int64_t now_ms);
