/* `start --all-nodes`: monitors on the other nodes of a Slurm job. */
#pragma once

#include "cli/command.h"

/*
 * Leaves a detached srun, and returns without waiting for the step. The monitors get the options of
 * `invocation`, and end with the job. A job of one node needs none.
 */
int all_nodes_start(const struct invocation *invocation, struct error *error);
