/* Looks now and then at how a job works: whether its threads wait for CPUs, and what it writes. */
#pragma once

#include "monitor/crowding.h"
#include "monitor/plan.h"
#include "monitor/probe.h"
#include "monitor/silence.h"
#include "monitor/stall.h"

/* Zeroed, it is ready. */
struct work_watch {
    struct crowd_tracker crowding;
    struct silence_tracker silence;
    int64_t looked_at_ms;
    struct gpu_signs gpus;   /* at that look */
    int64_t output_position; /* of the script's stdout and stderr, added up */
    int64_t files_read, files_needed;
    bool has_checked_pids, has_own_pids;

    /* As of the last walk over the processes. */
    int64_t walked_at_ms, walked_cpu_us, walked_pressure_us;
    /* As of the last walk that read their I/O. */
    int64_t io_at_ms, read_bytes, written_bytes, device_written_bytes;
};

/* For thorough polls. `totals` are the job's, and `cpu_us` is without the monitor's own. */
void work_watch_poll(struct work_watch *watch, struct plan *plan, struct probe *probe,
                     const struct sample *totals, int64_t cpu_us, struct gpu_signs gpus);
