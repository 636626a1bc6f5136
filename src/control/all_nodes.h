/* `start --all-nodes`: monitors on the other nodes of a Slurm job. */
#pragma once

#include "base/error.h"
#include "base/option.h"

/*
 * Leaves a detached srun, and returns without waiting for the step. The monitors get `options`,
 * and end with the job. A job of one node needs none.
 */
int all_nodes_start(const struct given_option *options, size_t option_count, struct error *error);
