/* What a job's environment says about its GPUs. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

enum gpu_variable {
    VAR_CUDA_VISIBLE_DEVICES,
    VAR_CUDA_DEVICE_ORDER,
    VAR_CUDA_MPS_ACTIVE_THREAD_PERCENTAGE,
    VAR_ROCR_VISIBLE_DEVICES,
    VAR_HIP_VISIBLE_DEVICES,
    VAR_NVIDIA_VISIBLE_DEVICES,
    VAR_SLURM_JOB_GPUS,
    VAR_SLURM_STEP_GPUS,
    VAR_SLURM_SHARDS_ON_NODE,
    VAR_CONDOR_ASSIGNED_GPUS,
    GPU_VARIABLE_COUNT,
};

/* NULL where one is not set. */
struct gpu_variables {
    char *values[GPU_VARIABLE_COUNT];
};

/* Those of a process, or with 0 our own. */
void gpu_variables_read(struct gpu_variables *variables, pid_t pid);
/* Takes NAME=VALUE, if it is one of them. */
void gpu_variables_take(struct gpu_variables *variables, struct span assignment);
void gpu_variables_free(struct gpu_variables *variables);

/* The list that the runtime, CUDA's or else AMD's, applies first; or NULL. */
const char *gpu_variables_list(const struct gpu_variables *variables, bool is_amd);

/* Whether a list starts with a GPU, unlike "", -1, NoDevFiles and HTCondor's 10000. */
bool gpu_list_names_one(const char *list);

/* How many a scheduler or a container was given, by numbers that mean nothing inside; or 0. */
size_t gpu_variables_granted_count(const struct gpu_variables *variables);

/* Whether the job was given only a share of its GPUs. */
bool gpu_variables_say_shared(const struct gpu_variables *variables);
