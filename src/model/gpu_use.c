/* Which of a job's GPUs did any work, by its parts. */
#include "model/gpu_use.h"

bool gpu_did_work(int64_t busy_ms, int64_t wall_ms)
{
    return busy_ms > MIN(MAX(wall_ms, 0) / 100, 2 * SECOND_MS);
}

struct gpu_use gpu_use_of(const struct part_list *parts)
{
    struct gpu_use use = {0};
    const char *host = "";
    int64_t on_node = 0;
    bool knows_all = true;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *gpu = &parts->items[i];
        if (gpu->kind != PART_GPU)
            continue;
        bool did_work = gpu_did_work(gpu->gpu_busy_ms.integer, gpu->wall_ms.integer);
        /* The other user may work for the job: an MPS server, or a daemon's container. */
        did_work |= gpu->gpu_is_shared.integer > 0;
        on_node = (strcmp(host, gpu->host) == 0 ? on_node : 0) + did_work;
        host = gpu->host;
        use.listed++;
        use.used += did_work;
        use.most_used_on_a_node = MAX(use.most_used_on_a_node, on_node);
        use.has_shared |= gpu->gpu_is_shared.integer > 0;
        use.has_slice |= gpu->gpu_is_slice.integer > 0;
        knows_all &= is_known(gpu->gpu_busy_ms.integer);
    }
    if (!use.listed || !knows_all)
        use.used = use.most_used_on_a_node = UNKNOWN;
    return use;
}
