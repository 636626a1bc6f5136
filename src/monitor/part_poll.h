/* What one poll tells the watchers of programs, phases and steps. */
#pragma once

#include "monitor/plan.h"
#include "monitor/probe.h"

struct part_poll {
    struct probe *probe;
    int64_t now_ms; /* by clock_uptime_ms() */
    /* As in the series: the time from the job's start, totals, and memory with any spike. */
    const struct series_point *point;
    const struct sample *raw; /* memory as it is now */
    int64_t new_oom_kills;
    bool is_first, is_thorough, is_last;
    bool is_boundary;      /* a phase ends here */
    bool is_out_of_memory; /* a kill has come or is near, and the monitor may not outlive it */
};
