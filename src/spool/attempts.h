/* Numbering a job's runs by their folders, where the scheduler does not count them. */
#pragma once

#include "model/job.h"

/*
 * Raises the job's attempt to that of its other folders in the spool, and past those that began
 * before `attempt_start_ms`. That may be UNKNOWN.
 */
void spool_count_attempts(const char *spool, int64_t attempt_start_ms, struct job *job);
