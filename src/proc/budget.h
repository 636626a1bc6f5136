/* A token bucket that limits recurring work to a share of one CPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

enum {
    BUDGET_US_PER_MS = 3,
    /* The bucket holds this much time's allowance, so that a small job is never throttled. */
    BUDGET_BURST_MS = 15000,
    BUDGET_LONGEST_WAIT_MS = 30000,
};

/* Zeroed, the bucket is full. */
struct budget {
    int64_t full_at_us; /* the uptime at which the bucket is full again */
};

static inline bool budget_allows(const struct budget *budget, int64_t now_ms)
{
    return budget->full_at_us / 1000 - now_ms <= BUDGET_BURST_MS;
}

static inline void budget_spend(struct budget *budget, int64_t now_ms, int64_t cpu_us)
{
    int64_t full_at_us = MAX(budget->full_at_us, now_ms * 1000) + cpu_us * 1000 / BUDGET_US_PER_MS;
    budget->full_at_us =
        MIN(full_at_us, (now_ms + BUDGET_BURST_MS + BUDGET_LONGEST_WAIT_MS) * 1000);
}
