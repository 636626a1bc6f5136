/* How a job ended, from all that its records say: its state, exit status and end_reason. */
#pragma once

#include "merge/record.h"

/* `first` is the monitor of the job's script, or else the one that began first. */
void take_monitors_outcome(struct job *row, const struct job *first, struct record *const *monitors,
                           size_t count);

/* A scheduler's final state wins. Call it before the row's wall time or scope is the import's. */
void take_scheduler_outcome(struct job *row, const struct job *import);
