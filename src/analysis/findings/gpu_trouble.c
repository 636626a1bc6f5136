/* Findings about GPUs that were full, slowed down or faulty. */
#include "analysis/findings/rules.h"

#include <inttypes.h>

/* The first of the job's GPUs with the highest figure, or NULL if none is above 0. */
static const struct part *worst_gpu(const struct part_list *parts, enum part_column_id column,
                                    size_t *affected)
{
    const struct part *worst = NULL;
    int64_t highest = 0;
    *affected = 0;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *gpu = &parts->items[i];
        int64_t value =
            gpu->kind == PART_GPU ? field_get(&part_columns[column].field, gpu).integer : 0;
        *affected += value > 0;
        worst = value > highest ? gpu : worst;
        highest = MAX(highest, value);
    }
    return worst;
}

static void name_gpu(const struct part *gpu, struct finding *finding)
{
    EVIDENCE("%.48s%s%.64s", gpu->name, gpu->host[0] ? " on " : "", gpu->host);
}

/* From NVIDIA's catalogue of Xid errors. The last row is for any other. */
static const struct xid {
    int64_t number;
    const char *meaning;
    bool is_the_programs;
} xids[] = {
    {13, "an exception in code on the GPU", true},
    {31, "an access to GPU memory that is not mapped", true},
    {43, "the GPU stopped a program that had a fault", true},
    {48, "a memory error that could not be corrected"},
    {74, "an NVLink error"},
    {79, "the GPU fell off the bus"},
    {94, "a memory error that was contained"},
    {95, "a memory error that was not contained"},
    {119, "the GPU's firmware did not answer"},
    {120, "an error in the GPU's firmware"},
    {0},
};

bool find_gpu_error(const struct rule_input *input, struct finding *finding)
{
    size_t affected;
    const struct part *gpu = worst_gpu(input->parts, PART_COLUMN_gpu_errors, &affected);
    if (!gpu)
        return false;
    const struct xid *xid = xids;
    while (xid->meaning && xid->number != gpu->gpu_xid.integer)
        xid++;
    int64_t errors = gpu->gpu_errors.integer;
    EVIDENCE("The driver reported %" PRId64 " error%s of ", errors, errors > 1 ? "s" : "");
    name_gpu(gpu, finding);
    if (is_known(gpu->gpu_xid.integer))
        EVIDENCE("%s Xid %" PRId64, errors > 1 ? ", the first being" : ":", gpu->gpu_xid.integer);
    EVIDENCE(xid->meaning ? ", %s." : ".", xid->meaning);
    if (affected > 1)
        EVIDENCE(" In all, %zu GPUs had errors.", affected);
    if (gpu->gpu_is_shared.integer > 0)
        EVIDENCE(" The GPU was shared, so another job may have caused this.");
    finding->is_failure = input->job->state == STATE_FAILED || input->job->state == STATE_TIMEOUT;
    if (xid->is_the_programs)
        REMEDY("That is usually a bug in the program. Run it under `compute-sanitizer`, or with "
               "CUDA_LAUNCH_BLOCKING=1, to find the place.");
    else
        REMEDY("%s Tell the administrator, check the job's results, and run it again on another "
               "node%s.",
               xid->meaning ? "That is a fault of the hardware or its driver."
                            : "NVIDIA's catalogue of Xid errors says what that means.",
               strcmp(input->job->scheduler, "slurm") == 0 ? " (`--exclude=NODE`)" : "");
    return true;
}

bool find_full_gpu_memory(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    int64_t bytes = job->totals[METRIC_GPU_MEMORY];
    int64_t limit_bytes = job->gpu_memory_limit_bytes;
    /* One GPU can be full where the others are unknown, or larger. */
    for (size_t i = 0; i < input->parts->count; i++) {
        const struct part *gpu = &input->parts->items[i];
        if (gpu->kind == PART_GPU && !reaches_share(bytes, input->threshold, limit_bytes)) {
            bytes = gpu->max_gpu_memory_bytes.integer;
            limit_bytes = gpu->gpu_memory_limit_bytes.integer;
        }
    }
    if (!reaches_share(bytes, input->threshold, limit_bytes))
        return false;
    EVIDENCE("It filled %s of a GPU's memory: %s of %s.",
             format_percent((double)bytes / (double)limit_bytes).text, format_bytes(bytes).text,
             format_bytes(limit_bytes).text);
    finding->is_failure = job->state == STATE_FAILED;
    if (finding->is_failure)
        EVIDENCE(" That may be why it failed: look for \"out of memory\" in its output.");
    REMEDY("%s smaller batches or a GPU with more memory: asking for more of the node's memory "
           "does not help. Some programs, such as TensorFlow, take nearly all of a GPU whatever "
           "they need.",
           finding->is_failure ? "Use" : "A larger input may need");
    return true;
}

bool find_gpu_throttling(const struct rule_input *input, struct finding *finding)
{
    size_t affected;
    const struct part *gpu = worst_gpu(input->parts, PART_COLUMN_gpu_throttled_ms, &affected);
    int64_t throttled_ms = gpu ? gpu->gpu_throttled_ms.integer : 0;
    if (throttled_ms < 3 * SECOND_MS ||
        !reaches_share(throttled_ms, input->threshold, input->job->wall_ms))
        return false;
    bool was_hot = reaches_share(gpu->gpu_hot_ms.integer, 0.5, throttled_ms);
    name_gpu(gpu, finding);
    EVIDENCE(" was slowed down by %s for %s, %s of the run.",
             was_hot ? "heat" : "its hardware, as when its power supply falls short,",
             format_duration(throttled_ms).text,
             format_percent(fmin((double)throttled_ms / (double)input->job->wall_ms, 1)).text);
    REMEDY("That is not the job's doing. Ask the administrator to check the node's %s, and until "
           "then run on another%s.",
           was_hot ? "cooling" : "power supply and cooling",
           strcmp(input->job->scheduler, "slurm") == 0 ? " (`--exclude=NODE`)" : "");
    return true;
}
