/* What one poll tells the watchers of programs, phases and steps. */
#pragma once

#include "monitor/plan.h"
#include "monitor/probe.h"

struct part_poll {
    struct probe *probe;
    int64_t now_ms; /* by clock_uptime_ms() */
    /* As in the series: the time from the job's start, totals, and memory with any spike. */
    const struct series_point *point;
    const struct sample *raw;    /* memory as it is now */
    const struct sample *before; /* and at the poll before */
    int64_t cpu_us;              /* the job's, without the monitor's own; 0 if unknown */
    int64_t new_oom_kills;
    /* The process whose own high-water mark shows a spike since the last poll, or 0; that mark. */
    pid_t spike_pid;
    int64_t spike_process_bytes;
    bool counts_from_zero; /* the job's CPU time includes what came before the monitor */
    bool has_changed;      /* the job was not idle */
    bool is_first, is_thorough, is_last;
    bool is_boundary;      /* a phase ends here */
    bool is_out_of_memory; /* a kill has come or is near, and the monitor may not outlive it */
};
