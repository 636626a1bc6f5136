/* What a job was granted, and when. */
#pragma once

#include "target/survey.h"

/* Sets the job's limits, CPUs and nodes. It must already hold what the scheduler said. */
void grant_find_limits(struct target *target, const struct survey *survey,
                       const struct target_request *request);

/* Sets `started_ms` to the moment from which the chosen source counts CPU time. */
void grant_find_start(struct target *target, const struct target_request *request);
