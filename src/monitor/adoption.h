/*
 * A detached monitor becomes the child of pid 1, or of a subreaper. In a container that can be the
 * job itself, and a job that waits for all its children would then never end.
 */
#pragma once

#include "proc/process.h"

struct adoption {
    pid_t job_pid;
    int64_t job_start_ticks;
    int64_t began_ms;
    int64_t due_ms;          /* the next look; INT64_MAX if the parent is no part of the job */
    pid_t sibling;           /* another child of the parent, at the last look */
    int64_t children_faults; /* which rise when the parent collects a child */
    /* Since when it has been idle, and its CPU time then. UNKNOWN until it has collected one. */
    int64_t idle_since_ms, cpu_ticks;
};

/* Whether this process's parent is the job's first process, or came later. */
bool adoption_is_by_job(pid_t job_pid, int64_t job_start_ticks);

/* With `job_start_ticks` UNKNOWN, it never looks. */
void adoption_init(struct adoption *adoption, pid_t job_pid, int64_t job_start_ticks,
                   int64_t now_ms);

/* Whether the parent is waiting for this process and no other. */
bool adoption_holds_job_up(struct adoption *adoption, int64_t now_ms);
