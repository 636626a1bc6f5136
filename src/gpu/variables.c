/* What a job's environment says about its GPUs. */
#include "gpu/variables.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"

static const char *const names[GPU_VARIABLE_COUNT] = {
    [VAR_CUDA_VISIBLE_DEVICES] = "CUDA_VISIBLE_DEVICES",
    [VAR_CUDA_DEVICE_ORDER] = "CUDA_DEVICE_ORDER",
    [VAR_CUDA_MPS_ACTIVE_THREAD_PERCENTAGE] = "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    [VAR_ROCR_VISIBLE_DEVICES] = "ROCR_VISIBLE_DEVICES",
    [VAR_HIP_VISIBLE_DEVICES] = "HIP_VISIBLE_DEVICES",
    [VAR_NVIDIA_VISIBLE_DEVICES] = "NVIDIA_VISIBLE_DEVICES",
    [VAR_SLURM_JOB_GPUS] = "SLURM_JOB_GPUS",
    [VAR_SLURM_STEP_GPUS] = "SLURM_STEP_GPUS",
    [VAR_SLURM_SHARDS_ON_NODE] = "SLURM_SHARDS_ON_NODE",
    [VAR_CONDOR_ASSIGNED_GPUS] = "_CONDOR_AssignedGPUs",
};

enum {
    HTCONDOR_NO_GPU = 10000
};

void gpu_variables_take(struct gpu_variables *variables, struct span assignment)
{
    struct span name;
    if (!span_split(&assignment, '=', &name) || !assignment.start)
        return;
    for (size_t i = 0; i < GPU_VARIABLE_COUNT; i++) {
        if (!variables->values[i] && span_equals(name, names[i]))
            variables->values[i] = strndup(assignment.start, assignment.length);
    }
}

void gpu_variables_read(struct gpu_variables *variables, pid_t pid)
{
    *variables = (struct gpu_variables){0};
    if (!pid) {
        for (char **assignment = environ; assignment && *assignment; assignment++)
            gpu_variables_take(variables, span_of(*assignment));
        return;
    }
    char path[32];
    TEXT_FORMAT(path, "/proc/%d/environ", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *text = NULL;
    ssize_t length = fd < 0 ? 0 : file_read_all(fd, 8 * MIB, &text);
    if (length <= 0)
        return;
    for (struct span rest = {text, (size_t)length}, one; span_split(&rest, '\0', &one);)
        gpu_variables_take(variables, one);
}

void gpu_variables_free(struct gpu_variables *variables)
{
    for (size_t i = 0; i < GPU_VARIABLE_COUNT; i++)
        free(variables->values[i]);
}

const char *gpu_variables_list(const struct gpu_variables *variables, bool is_amd)
{
    char *const *values = variables->values;
    if (is_amd && values[VAR_ROCR_VISIBLE_DEVICES])
        return values[VAR_ROCR_VISIBLE_DEVICES];
    if (is_amd && values[VAR_HIP_VISIBLE_DEVICES])
        return values[VAR_HIP_VISIBLE_DEVICES];
    return values[VAR_CUDA_VISIBLE_DEVICES] ? values[VAR_CUDA_VISIBLE_DEVICES]
                                            : values[VAR_CONDOR_ASSIGNED_GPUS];
}

bool gpu_list_names_one(const char *list)
{
    struct span rest = span_of(list), first;
    int64_t index;
    if (!span_split(&rest, ',', &first))
        return false;
    first = span_trim(first);
    if (span_skip_prefix(&first, "GPU-") || span_skip_prefix(&first, "MIG-"))
        return first.length > 0;
    span_skip_prefix(&first, "CUDA");
    return parse_count(first, &index) == 0 && index < HTCONDOR_NO_GPU;
}

size_t gpu_variables_granted_count(const struct gpu_variables *variables)
{
    static const enum gpu_variable nearest_first[] = {VAR_SLURM_STEP_GPUS, VAR_SLURM_JOB_GPUS,
                                                      VAR_NVIDIA_VISIBLE_DEVICES};
    for (size_t i = 0; i < ARRAY_LENGTH(nearest_first); i++) {
        const char *list = variables->values[nearest_first[i]];
        if (!list || !gpu_list_names_one(list))
            continue;
        size_t count = 0;
        for (struct span rest = span_of(list), entry; span_split(&rest, ',', &entry);)
            count++;
        return count;
    }
    return 0;
}

bool gpu_variables_say_shared(const struct gpu_variables *variables)
{
    const char *shards = variables->values[VAR_SLURM_SHARDS_ON_NODE];
    const char *threads = variables->values[VAR_CUDA_MPS_ACTIVE_THREAD_PERCENTAGE];
    double number;
    return (shards && parse_decimal(span_of(shards), &number) == 0 && number > 0) ||
           (threads && parse_decimal(span_of(threads), &number) == 0 && number < 100);
}
