/* The GPUs' parts say what their readings cover, and so whether the job's figures can stand. */
#include "merge/gpus.h"

#include "model/gpu_use.h"

/* The highest that a history gives. */
static int64_t imported(const struct gpu_sources *from, enum column_id column)
{
    int64_t highest = UNKNOWN;
    for (size_t i = 0; i < from->import_count; i++)
        highest = MAX(highest, job_get(&from->imports[i], column).integer);
    return highest;
}

/* A node that was seen whole may have begun late, with its first step. */
static int64_t time_to_cover_ms(const struct job_detail *detail, const struct part *gpu)
{
    const struct part_list *parts = &detail->parts;
    for (size_t i = 0; i < parts->count && parts->items[i].kind == PART_NODE; i++) {
        const struct part *node = &parts->items[i];
        if (node->scope == SCOPE_JOB && strcmp(node->name, gpu->host) == 0)
            return node->wall_ms.integer;
    }
    return detail->job.wall_ms;
}

static void finish_gpu(const struct job_detail *detail, struct part *gpu)
{
    const struct job *job = &detail->job;
    int64_t expected_ms = time_to_cover_ms(detail, gpu);
    int64_t covered_ms = gpu->wall_ms.integer;
    /* Until a monitor has written its end, its parts may be older than its record. */
    bool may_lag = job->state == STATE_RUNNING || job->end_reason == END_SILENCE;
    int64_t slack_ms = job_coverage_slack_ms(expected_ms) + (may_lag ? HEARTBEAT_MS : 0);
    if (MAX(covered_ms, 0) + slack_ms < expected_ms)
        gpu->scope = SCOPE_PARTIAL;
    if (covered_ms > 0 && is_known(gpu->gpu_busy_ms.integer))
        gpu->gpu_efficiency.real = (double)gpu->gpu_busy_ms.integer / (double)covered_ms;
}

struct gpu_totals {
    int64_t busy_ms, energy_j;
    const struct part *fullest;
    bool lacks_time, lacks_memory;
};

static int64_t add_both(int64_t sum, union cell more)
{
    return is_known(sum) && is_known(more.integer) ? add_known(sum, more.integer) : UNKNOWN;
}

static struct gpu_totals finish_gpus(struct job_detail *detail)
{
    struct gpu_totals all = {0};
    for (size_t i = 0; i < detail->parts.count; i++) {
        struct part *gpu = &detail->parts.items[i];
        if (gpu->kind != PART_GPU)
            continue;
        finish_gpu(detail, gpu);
        all.busy_ms = add_both(all.busy_ms, gpu->gpu_busy_ms);
        all.energy_j = add_both(all.energy_j, gpu->gpu_energy_j);
        all.lacks_time |= gpu->scope == SCOPE_PARTIAL;
        all.lacks_memory |= !is_known(gpu->max_gpu_memory_bytes.integer);
        if (!all.fullest ||
            gpu->max_gpu_memory_bytes.integer > all.fullest->max_gpu_memory_bytes.integer)
            all.fullest = gpu;
    }
    return all;
}

/* The record may be later than the parts, but only the parts know two monitors' GPUs apart. */
static void take_total(int64_t *total, int64_t of_parts)
{
    *total = is_known(*total) && is_known(of_parts) ? MAX(*total, of_parts) : UNKNOWN;
}

static void take_from_parts(struct job *job, const struct gpu_totals *all)
{
    take_total(&job->totals[METRIC_GPU_BUSY], all->busy_ms);
    take_total(&job->totals[METRIC_GPU_ENERGY], all->energy_j);
    take_total(&job->totals[METRIC_GPU_MEMORY], all->fullest->max_gpu_memory_bytes.integer);
    job->gpu_memory_limit_bytes = all->fullest->gpu_memory_limit_bytes.integer;
}

void settle_gpus_and_energy(struct job_detail *detail, const struct gpu_sources *from)
{
    struct job *job = &detail->job;
    struct gpu_totals all = finish_gpus(detail);
    struct gpu_use use = gpu_use_of(&detail->parts);
    bool is_short = is_known(job->monitored_ms) && !job_was_monitored_throughout(job);
    if (is_short || from->misses_nodes)
        job->totals[METRIC_NODE_ENERGY] = imported(from, COLUMN_node_energy_j);

    /* Steps on one node may each have had GPUs of their own. */
    int64_t seen = is_known(job->gpus) ? MAX(job->gpus, use.listed) : UNKNOWN;
    job->gpus = MAX(from->misses_nodes ? UNKNOWN : seen, imported(from, COLUMN_gpus));
    bool is_whole = use.listed ? use.listed == job->gpus && !all.lacks_time
                               : seen == job->gpus && !is_short && !from->misses_nodes;
    job->totals[METRIC_GPU_MEMORY] = from->memory_bytes;
    if (is_whole && all.fullest)
        take_from_parts(job, &all);
    if (!is_whole) {
        job->totals[METRIC_GPU_BUSY] = imported(from, COLUMN_gpu_busy_ms);
        job->totals[METRIC_GPU_ENERGY] = imported(from, COLUMN_gpu_energy_j);
    }
    job->gpus_used =
        is_whole && is_known(job->totals[METRIC_GPU_BUSY]) ? use.most_used_on_a_node : UNKNOWN;
    if (!is_whole || all.lacks_memory || !is_known(job->totals[METRIC_GPU_MEMORY])) {
        int64_t bytes = imported(from, COLUMN_max_gpu_memory_bytes);
        int64_t seen_bytes = all.fullest ? all.fullest->max_gpu_memory_bytes.integer : UNKNOWN;
        job->totals[METRIC_GPU_MEMORY] = is_known(bytes) ? MAX(bytes, seen_bytes) : UNKNOWN;
    }
}
