/* Holds recurring work to a share of one CPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

enum {
    BUDGET_US_PER_MS = 3,
    /* Savings, so that a small job never waits, even when it is polled quickly for a while. */
    BUDGET_SAVINGS_MS = 15000,
    BUDGET_LONGEST_WAIT_MS = 30000,
};

/* Zeroed, it has all its savings. */
struct budget {
    int64_t free_at_us; /* on the clock, when all that was spent has been earned back */
};

static inline bool budget_allows(const struct budget *budget, int64_t now_ms)
{
    return budget->free_at_us / 1000 - now_ms <= BUDGET_SAVINGS_MS;
}

static inline void budget_spend(struct budget *budget, int64_t now_ms, int64_t cpu_us)
{
    int64_t free_at_us = MAX(budget->free_at_us, now_ms * 1000) + cpu_us * 1000 / BUDGET_US_PER_MS;
    budget->free_at_us =
        MIN(free_at_us, (now_ms + BUDGET_SAVINGS_MS + BUDGET_LONGEST_WAIT_MS) * 1000);
}
