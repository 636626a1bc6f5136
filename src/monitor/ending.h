/* How the job ended, from its processes and its scheduler's word. */
#pragma once

#include "monitor/lifetime.h"
#include "monitor/plan.h"

/* Gives the plan's job its end_reason and exit status. `reason` is why the polling ended. */
void ending_conclude(struct plan *plan, const struct lifetime *lifetime, enum end_reason reason);

/* Whether a short wait, after the record is written, can tell more. */
bool ending_is_in_doubt(const struct plan *plan);

/* Waits for that, and corrects the plan's job. */
void ending_settle(struct plan *plan, struct lifetime *lifetime);
