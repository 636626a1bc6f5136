/* What follows from a job's row without being a column of it. */
#pragma once

#include "model/job.h"

/* Elsewhere a job's CPUs are merely those of its machine, and its memory limit reserves nothing. */
bool job_is_in_batch_system(const struct job *job);

/* A batch job with no cgroup, whose script's descendants stand for it. It reads `cgroup`. */
bool job_was_measured_as_tree(const struct job *job);
#define TREE_NOTE "It had no cgroup, so only the processes below its script were measured."

/* Whether `cpus` is what somebody asked for. */
bool job_asked_for_cpus(const struct job *job);

/* The memory limit that kills, which a soft limit may lie below; or UNKNOWN. */
int64_t job_kill_limit_bytes(const struct job *job);

/* The scheduler says so, or it stopped at its time limit with no sign of a normal end. */
bool job_ran_out_of_time(const struct job *job);

bool job_stalled_to_end(const struct job *job);

/* It did not finish, and was last seen busy and silent for far longer than ever before. */
bool job_ended_in_silence(const struct job *job);

/* The share of a run from which it matters that threads waited for each other's CPUs. */
#define CROWDED_SHARE 0.25
bool job_was_crowded(const struct job *job, double share);

/* The CPUs that it would use if each node were as busy as its busiest, up to its grant; or NAN. */
double job_cpus_by_busiest_node(const struct job *job);
