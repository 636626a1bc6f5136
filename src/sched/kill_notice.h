/* The line that a scheduler writes to a job's stderr just before it kills the job. */
#pragma once

#include "model/job.h"

/* Whether this job's scheduler writes one. */
bool kill_notice_is_expected(const struct job *job);

/* END_TIME_LIMIT or END_CANCELLED if `output` has the line for this job; else END_UNKNOWN. */
enum end_reason kill_notice_find(const struct job *job, struct span output);
