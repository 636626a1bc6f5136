/* What follows from a row's GPU columns. */
#pragma once

#include "model/job.h"

/* Below this utilisation, a GPU that is in use waits more than it works. */
#define GPU_WAITING_SHARE 0.5
/* From this share on, an allocation may fail: some memory is always lost between blocks. */
#define GPU_FULL_SHARE 0.95

/* Each node gets the same request, so this counts the busiest node's for each. Or UNKNOWN. */
int64_t job_gpus_needed(const struct job *job);

/* The mean utilisation of so many GPUs, if they did all its work; or NAN. */
double job_utilisation_of(const struct job *job, int64_t gpus);

/* The fewest CPUs that it can be told to ask for without starving its GPUs. NAN if it has none. */
double job_cpus_to_feed_gpus(const struct job *job);

/* Its CPUs were full, and the GPUs that it used were at most at `utilisation`. */
bool job_starves_gpus(const struct job *job, int64_t gpus_used, double utilisation);

/* Only a history's sum over several GPUs is known, so the fullest may have held more. */
bool job_gpu_memory_is_a_floor(const struct job *job);
