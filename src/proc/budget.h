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

/* How long the bucket takes to be full again. */
static inline int64_t budget_debt_ms(const struct budget *budget, int64_t now_ms)
{
    return budget->full_at_us / 1000 - now_ms;
}

static inline bool budget_allows(const struct budget *budget, int64_t now_ms)
{
    return budget_debt_ms(budget, now_ms) <= BUDGET_BURST_MS;
}

/* All of it has to be paid back, however long that takes. */
static inline void budget_borrow(struct budget *budget, int64_t now_ms, int64_t cpu_us)
{
    budget->full_at_us = MAX(budget->full_at_us, now_ms * 1000) + cpu_us * 1000 / BUDGET_US_PER_MS;
}

static inline int64_t budget_allows_from_ms(const struct budget *budget)
{
    return budget->full_at_us / 1000 - BUDGET_BURST_MS;
}

static inline void budget_wait_at_most(struct budget *budget, int64_t now_ms, int64_t wait_ms)
{
    budget->full_at_us = MIN(budget->full_at_us, (now_ms + BUDGET_BURST_MS + wait_ms) * 1000);
}

/* For work that may not wait longer than BUDGET_LONGEST_WAIT_MS. */
static inline void budget_spend(struct budget *budget, int64_t now_ms, int64_t cpu_us)
{
    budget_borrow(budget, now_ms, cpu_us);
    budget_wait_at_most(budget, now_ms, BUDGET_LONGEST_WAIT_MS);
}
