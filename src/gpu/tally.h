/* Turns the looks at one GPU into the job's share of it. It does no I/O. */
#pragma once

#include "gpu/device.h"

struct gpu_total {
    int64_t value;
    int64_t missed_ms;
    bool is_measured; /* at least once */
};

/* Who was on the GPU. */
struct gpu_company {
    bool has_job, has_stranger, has_unclear;
};

/* Set the first group, and zero the rest. */
struct gpu_tally {
    int64_t started_ms, at_ms; /* both the time of the first look */
    bool is_slice, is_by_use, is_reserved;
    bool is_granted_as_share;
    bool may_hide_strangers; /* in a pid namespace, NVML leaves them out */

    bool was_shared, is_lost;
    struct gpu_company before;
    bool had_unowned_memory;
    int64_t memory_bytes, recent_max_memory_bytes, memory_limit_bytes;
    int64_t power_mw, power_limit_mw;
    struct gpu_total max_memory_bytes, busy_us, spinning_us, energy_uj;
    struct gpu_total throttled_us, throttled_by_us[GPU_THROTTLE_COUNT];
    struct gpu_total xid_count;
    int64_t first_xid;
    struct {
        bool is_set;
        int64_t counter_mj;
        /* Since the counter last moved. */
        int64_t still_ms, by_power_uj;
    } meter;
    bool has_looked;
};

void gpu_tally_add(struct gpu_tally *tally, const struct gpu_look *look);

/* Fills in the figures and flags, and starts the next recent maximum. */
void gpu_tally_report(struct gpu_tally *tally, struct gpu_reading *reading);
