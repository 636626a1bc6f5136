/* One poll, from the kernel's counters to the job's figures and the files. */
#pragma once

#include "monitor/accumulator.h"
#include "monitor/command_watch.h"
#include "monitor/node_energy.h"
#include "monitor/part_watch.h"
#include "monitor/peak_watch.h"
#include "monitor/stall_watch.h"
#include "monitor/work_watch.h"
#include "spool/writer.h"

struct recorder {
    struct plan *plan;
    struct job *job;            /* the plan's */
    struct gpu_watch *gpus;     /* NULL without a GPU helper */
    struct node_energy *energy; /* NULL without meters */
    struct probe probe;
    struct accumulator accumulator;
    struct peak_watch peaks;
    struct stall_watch stalls;
    struct work_watch work;
    struct command_watch command;
    struct part_watch parts;
    struct folder_writer writer;
    bool has_sampled;
    bool has_written_end; /* before the last write, which then amends it */
    int64_t opened_ms;    /* by clock_uptime_ms() */
    int64_t origin_ms;    /* the job's start, by the same clock */

    int64_t rate_at_ms, rate_cpu_us; /* where the current CPU rate is measured from */
    int64_t changed_cpu_us;          /* the job's own CPU time at its last change */
    bool figures_are_dirty;          /* the files lack something that a poll saw */
    bool series_is_dirty, parts_are_dirty;
};

void recorder_open(struct recorder *recorder, struct plan *plan);
void recorder_close(struct recorder *recorder);

/* Call it once the folder is this monitor's and nobody is waiting for it. */
void recorder_start_gpus(struct recorder *recorder);

/* Measures that job from now on, in the same folder. -EALREADY: it has a monitor. */
int recorder_switch_to(struct recorder *recorder, const struct outer_job *outer);

enum poll_cause {
    POLL_CHEAP,
    POLL_THOROUGH,
    POLL_KERNEL_EVENT,
    POLL_MARK, /* a phase begins */
    POLL_LAST,
};

/*
 * Updates the job. Only a last poll may write. On success *again_in_ms is UNKNOWN, or says how soon
 * to poll again. -ENODEV: the cgroup was removed.
 */
int recorder_poll(struct recorder *recorder, enum poll_cause cause, int64_t now_ms,
                  int64_t *again_in_ms, struct error *error);

/* The job has hit a limit, and there may be no time left for a poll. The next one corrects this. */
void recorder_expect_kill(struct recorder *recorder);

/* Writes what has changed since the last write, if anything. */
int recorder_write_changes(struct recorder *recorder, struct error *error);
int recorder_write_heartbeat(struct recorder *recorder, struct error *error);

/* Writes a batch job's ending ahead of the rest of its last poll. */
void recorder_write_end_early(struct recorder *recorder);

/* Set the job's end_reason first. `outcome` is NULL but for `run`. */
int recorder_write_end(struct recorder *recorder, const struct command_outcome *outcome,
                       struct error *error);
