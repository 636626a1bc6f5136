/* All the monitors of a job: where their nodes lie in time, how much they saw, and their sum. */
#pragma once

#include "merge/record.h"

/*
 * Fills a cleared `detail` with the figures, the parts and perhaps the series, and with `started`,
 * wall_ms, scope, nodes_seen and monitored_ms. `schedule` is the import that knows the job's wall
 * time, or NULL. Returns 0 or -ENOMEM.
 */
int measure_monitors(struct record *const *monitors, size_t count, const struct job *schedule,
                     bool with_series, struct job_detail *detail);
