/* Which of the GPUs that a driver lists are the job's. It does no I/O. */
#pragma once

#include "gpu/device.h"
#include "gpu/variables.h"

struct gpu_choice {
    size_t devices[MAX_GPUS]; /* positions in the list, each at most once */
    size_t count;
    bool is_by_use;   /* they are only candidates: nothing says which were granted */
    bool is_reserved; /* a device cgroup or a container sets them apart for the job */
};

void gpu_choose(const struct gpu_list *list, const struct gpu_variables *variables, bool is_amd,
                struct gpu_choice *choice);
