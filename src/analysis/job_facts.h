/* What follows from a job's row without being a column of it. */
#pragma once

#include "model/job.h"

/* Elsewhere a job's CPUs are merely those of its machine, and its memory limit reserves nothing. */
bool job_is_in_batch_system(const struct job *job);

/* Whether `cpus` is what somebody asked for. */
bool job_asked_for_cpus(const struct job *job);

/* The memory limit that kills, which a soft limit may lie below; or UNKNOWN. */
int64_t job_kill_limit_bytes(const struct job *job);

/* The scheduler says so, or it stopped at its time limit with no sign of a normal end. */
bool job_ran_out_of_time(const struct job *job);
