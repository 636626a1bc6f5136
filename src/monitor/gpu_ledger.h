/* Folds the GPU helper's readings into the job's figures and its parts. It does no I/O. */
#pragma once

#include "gpu/reading.h"
#include "model/part_text.h"
#include "monitor/stall.h"

enum {
    GPU_HISTORY_POINTS = 64
};

struct gpu_point {
    int64_t at_ms; /* like all times here, by clock_uptime_ms() */
    int64_t memory_bytes, busy_ms, energy_mj;
};

struct ledger_entry {
    struct gpu_reading latest; /* from before it was lost, if it is */
    bool is_lost;
    bool is_spinning;   /* between its last two readings */
    int64_t busy_at_ms; /* the last reading that showed work */
    size_t point_count;
    int64_t step_ms; /* the least that a point spans; it doubles when the points run out */
    struct gpu_point points[GPU_HISTORY_POINTS];
};

/* A total as the helper last gave it, and as the job's series last showed it. */
struct paced_total {
    int64_t read, read_ms;
    int64_t shown, shown_ms;
};

/* Zeroed, it is empty. */
struct gpu_ledger {
    size_t count;
    int64_t interval_ms; /* between rounds */
    /* For the job's series. */
    bool has_new_round, has_changed;
    int64_t recent_max_bytes;
    int64_t round_ms; /* when the latest whole round was read */
    struct paced_total busy_ms, energy_mj;
    struct ledger_entry gpus[MAX_GPUS];
};

/* Where the job stands at a poll. */
struct gpu_moment {
    int64_t origin_ms, wall_ms;
    bool helper_runs;
};

/* Takes a reading whose status is GPU_MEASURED. */
void gpu_ledger_add(struct gpu_ledger *ledger, const struct gpu_reading *reading);

/* Sets the GPU metrics if a round has ended since the last call. True if the GPUs were not idle. */
bool gpu_ledger_sample(struct gpu_ledger *ledger, int64_t now_ms, struct sample *sample);

/* Whether the helper has reported GPUs, and its next round is not late. */
bool gpu_ledger_is_current(const struct gpu_ledger *ledger, struct gpu_moment moment);

/* Sets the job's GPU columns. Those that would be only a piece become unknown. */
void gpu_ledger_apply(const struct gpu_ledger *ledger, struct gpu_moment moment, struct job *job);

struct gpu_signs gpu_ledger_signs(const struct gpu_ledger *ledger, struct gpu_moment moment);

/* Takes at most `room_bytes` of the text. With many GPUs, each has fewer points. */
void gpu_ledger_put(const struct gpu_ledger *ledger, struct gpu_moment moment, size_t room_bytes,
                    struct parts_text *text);
