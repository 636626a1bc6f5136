/* What holds for Slurm both in a job's variables and in its accounting. */
#pragma once

#include "base/number.h"

/* A job without a time limit is given a year. */
static inline int64_t slurm_time_limit_ms(int64_t stated_ms)
{
    return stated_ms > 0 && stated_ms < 365 * DAY_MS ? stated_ms : UNKNOWN;
}
