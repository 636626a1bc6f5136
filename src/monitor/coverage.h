/* Whether a meter's or a GPU's readings stand for the whole job. */
#pragma once

#include "model/job.h"

/* `pending_ms` is the time since the last reading, if the next is not late yet; else 0. */
static inline bool readings_cover_job(int64_t covered_ms, int64_t pending_ms, int64_t wall_ms)
{
    /* The slack alone would let a moment pass for all of a short job. */
    return covered_ms > 0 && covered_ms >= wall_ms / 2 &&
           wall_ms - covered_ms - pending_ms <= job_coverage_slack_ms(wall_ms);
}
