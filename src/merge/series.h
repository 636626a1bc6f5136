/* One series from those of several monitors, by the rules that hold for their totals. */
#pragma once

#include "model/merge_rule.h"
#include "model/series.h"

/* Lays `other` over `series`, and frees it. Returns 0 or -ENOMEM. */
int combine_series(struct series *series, struct series *other, enum relation relation);

/*
 * A first point holds all that was used before the monitor began. Added to another series, that
 * would be a leap. This puts a point of zeros before it: at `start_ms`, or as much earlier as its
 * CPU time takes on `cpus`. Returns 0 or -ENOMEM.
 */
int series_begin_at_zero(struct series *series, int64_t start_ms, double cpus);

/* Takes such a point away again where it lies at the job's start, and so says nothing. */
void series_drop_zero_start(struct series *series);
