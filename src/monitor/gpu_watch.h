/* Follows a job's GPUs through their helper. Only a job that gets a helper has a watch. */
#pragma once

#include "monitor/gpu_ledger.h"
#include "monitor/helper_use.h"
#include "monitor/plan.h"

struct gpu_watch {
    struct plan *plan;
    struct warner log;
    struct gpu_helper helper;
    bool has_explained; /* why the helper has ended */
    bool has_last_round, has_totals;
    bool has_noted_oom;
    bool has_written_model; /* the recorder has, to the record */
    struct gpu_moment moment;
    struct helper_uses uses; /* empty if the monitor is outside the job */
    struct gpu_ledger ledger;
};

/* Starts the helper, if the plan has one and the job has room for it. Else NULL. */
struct gpu_watch *gpu_watch_open(struct plan *plan, struct warner log);
void gpu_watch_close(struct gpu_watch *watch);

/* The monitor watches another process now. */
void gpu_watch_follow(const struct gpu_watch *watch, pid_t pid);

/* Takes what the helper has sent into a raw sample. True if the GPUs were not idle. */
bool gpu_watch_poll(struct gpu_watch *watch, int64_t now_ms, bool is_last, struct sample *raw);

/*
 * Updates the plan's job, once the job has the poll's wall time. True if its figures
 * have become known, or unknown.
 */
bool gpu_watch_apply(struct gpu_watch *watch, int64_t origin_ms);

/* Asks for a last round, and waits a moment if the helper is well. True if anything came. */
bool gpu_watch_await_last_round(struct gpu_watch *watch);
