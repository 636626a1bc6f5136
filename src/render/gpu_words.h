/* A job's GPUs and energy in words, for `show` and the summary. */
#pragma once

#include "model/job.h"

/* Each appends, and adds nothing where there is nothing to say. */

/* "4 x NVIDIA H100" */
void append_gpu_grant(const struct job *job, char *text, size_t size);
/* "1.2 kWh for the GPUs (300 W), 2 kWh for the node (500 W)" */
void append_energy(const struct job *job, char *text, size_t size);
