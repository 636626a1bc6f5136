/* How many GPUs a job should ask for, and how large. */
#include "analysis/advice/gpus.h"

#include "analysis/advice/submissions.h"

enum {
    SUBMISSIONS_FOR_GPUS = 40
};

static const struct need_margin gpu_memory_margin = {0.10, 256 * MIB, {256 * MIB, GIB}};

static bool is_like(const struct run *run, const struct run *typical)
{
    return run->gpus && run->nodes == typical->nodes;
}

/* Only a run that was seen whole lowers the number, and none raises it above the request. */
static void advise_count(const struct run *runs, size_t count, const struct run *typical,
                         struct gpu_advice *advice)
{
    struct latest_submissions measured = {SUBMISSIONS_FOR_GPUS};
    int64_t most = 0;
    bool uses_none = true;
    for (size_t i = count; i-- > 0 && latest_include(&measured, &runs[i]);) {
        const struct run *run = &runs[i];
        if (!is_like(run, typical) || !run->gpus_needed ||
            run->quality[RESOURCE_GPU_TIME] == FIGURE_NONE)
            continue;
        most = MAX(most, run->gpus_needed);
        uses_none &= run->used_no_gpu;
        if (run->quality[RESOURCE_GPU_TIME] == FIGURE_MEASURED) {
            advice->is_starved |= !measured.count && run->starved_gpus;
            latest_take(&measured, run);
        }
    }
    advice->is_measured = measured.count > 0;
    advice->uses_none = measured.count && uses_none;
    advice->asked_count = (int64_t)typical->gpus * typical->nodes;
    advice->count =
        measured.count ? MIN(most * typical->nodes, advice->asked_count) : advice->asked_count;
}

static void advise_memory(const struct run *runs, size_t count, const struct run *typical,
                          struct gpu_advice *advice)
{
    struct need_history history;
    int64_t largest_gpu_bytes = 0;
    int64_t most_bytes = 0;
    need_begin(&history, &gpu_memory_margin);
    for (const struct run *run = runs; run < runs + count; run++) {
        enum figure_quality quality = run->quality[RESOURCE_GPU_MEMORY];
        if (!is_like(run, typical) || quality == FIGURE_NONE)
            continue;
        need_add(&history, run->figures[RESOURCE_GPU_MEMORY], quality, run->submission);
        most_bytes = MAX(most_bytes, run->figures[RESOURCE_GPU_MEMORY]);
        if (quality == FIGURE_MEASURED)
            largest_gpu_bytes = MAX(largest_gpu_bytes, run->gpu_limit_gib * GIB);
    }
    advice->memory = need_estimate(&history);
    /* A margin alone is no reason to look for a larger GPU than one that has done the job. */
    advice->fills_its_gpus = largest_gpu_bytes && advice->memory.amount > largest_gpu_bytes &&
                             most_bytes <= largest_gpu_bytes && !is_known(advice->memory.killed_at);
    if (advice->fills_its_gpus)
        advice->memory.amount = largest_gpu_bytes;
}

struct gpu_advice advise_gpus(const struct run *runs, size_t count, const struct run *typical)
{
    struct gpu_advice advice = {UNKNOWN, UNKNOWN, {UNKNOWN, .killed_at = UNKNOWN}, NAN};
    if (!typical->gpus)
        return advice;
    advise_count(runs, count, typical, &advice);
    advise_memory(runs, count, typical, &advice);
    for (const struct run *run = runs; advice.is_measured && run < runs + count; run++) {
        double spare = (double)run->gpus * run->nodes - (double)advice.count;
        if (is_like(run, typical) && run->quality[RESOURCE_WALL] == FIGURE_MEASURED)
            advice.saved_hours = fmax(advice.saved_hours, 0) +
                                 fmax(spare, 0) * (double)run->figures[RESOURCE_WALL] / HOUR_MS;
    }
    return advice;
}
