/* What the processes of `run`'s command do not show: work done elsewhere, and OOM kills. */
#pragma once

#include "monitor/link.h"
#include "monitor/probe.h"

/* Zeroed, it is ready. Outside `run`, it only looks for launchers in a batch job's tree. */
struct command_watch {
    bool has_begun;
    bool is_launching; /* one was there at the last look, so a quiet command is not stalled */
    int64_t first_job_cpu_us, first_steps;
    bool has_gained_steps;
    /* The surrounding cgroup's count: at the start, and at the last two readings. */
    int64_t first_kills, older_kills, newer_kills;
    int64_t kills_read_at_ms;
    struct error warning; /* why the figures are partial, or "" */
};

/* Call it after each sample. Returns true if it has made the job `partial`. */
bool command_watch_poll(struct command_watch *watch, struct target *target, struct probe *probe,
                        enum probe_depth depth, int64_t now_ms);

/* Call it once the job has its last CPU time. It may set `scope` and the OOM kills. */
void command_watch_end(struct command_watch *watch, struct target *target,
                       const struct command_outcome *outcome);
