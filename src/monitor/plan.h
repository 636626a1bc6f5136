/* All that the polling program needs, worked out beforehand so that it can stay small. */
#pragma once

#include "build_config.h"
#include "monitor/gpu_helper.h"
#include "monitor/inbox.h"
#include "monitor/link.h"
#include "monitor/request.h"
#include "monitor/summary_handover.h"
#include "proc/handle.h"
#include "spool/claim.h"
#include "target/meters.h"

enum {
    ON_STALL_MAX_BYTES = 4096,
    MAX_OUTER_JOBS = 5,
};

/* What the job is if the process below this one was only a subshell or a wrapper. */
struct outer_job {
    struct process_handle watched;
    bool wraps_a_subshell;
    bool wraps_a_pipeline; /* so the status of the process below is that of another command */
    struct target target;
    char spool_path[PATH_MAX]; /* "" with --dir */
};

/*
 * It holds no pointers. Its descriptors stay open across the exec. What is mostly empty comes last,
 * so that those pages can be given back.
 */
struct plan {
    uint64_t layout; /* plan_layout(), so that executables of two builds never misread each other */
    struct folder_place place;
    struct monitor_status status;
    int64_t interval_ms;
    int64_t stall_after_ms;
    int64_t on_stall_timeout_ms;
    bool stall_command_lines;
    bool is_run;
    bool ends_with_cgroup; /* it is watched from outside, so its removal is the job's normal end */
    bool is_batch_job;
    bool watches_the_job; /* so the watched process's status is the job's */
    bool missed_the_job;  /* the watched process was gone before the monitor began */
    struct process_handle watched;
    struct process_handle batch_script; /* if the watched process is only one of its commands */
    pid_t job_pid;
    int64_t job_start_ticks; /* of the watched process, or else of the caller; or UNKNOWN */
    pid_t starter;
    pid_t tasks_parent; /* of the step's tasks, if the monitor is for them all; else 0 */
    int link_fd;        /* to the command that started it; -1 for `watch` */
    struct summary_handover summary;
    struct inbox_address job_inbox; /* zeroed unless it is the monitor of a batch job */
    off_t stderr_start_bytes;
    size_t outer_count;
    struct target target;
    char progress_file[PATH_MAX];
    char on_stall[ON_STALL_MAX_BYTES];
    char stderr_path[PATH_MAX]; /* where the scheduler will say why it kills the job */
    struct meters meters;       /* none unless the job has the whole node */
    struct gpu_plan gpu;
    /* The nearest first. Those not in use are never touched, and so take no memory. */
    struct outer_job outers[MAX_OUTER_JOBS];
};

static inline size_t plan_used_bytes(const struct plan *plan)
{
    return offsetof(struct plan, outers) + plan->outer_count * sizeof *plan->outers;
}

static inline uint64_t plan_layout(void)
{
    return hash_bytes(HASH_START + sizeof(struct plan), JOBMON_VERSION, sizeof JOBMON_VERSION);
}

/* Finds the job and names its folder. */
int plan_make(const struct monitor_request *request, struct plan *plan, const struct warner *warner,
              struct error *error);

/* Polls until the job ends. Returns the exit status. */
int monitor_run(struct plan *plan);

/* The polling program's main(): its one argument is a descriptor that holds the plan. */
int monitor_main(int argc, char **argv);
