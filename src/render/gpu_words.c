/* A job's GPUs and energy in words, for `show` and the summary. */
#include "render/gpu_words.h"

#include <inttypes.h>

#include "render/rows.h"

void append_gpu_grant(const struct job *job, char *text, size_t size)
{
    if (job->gpus > 0 && job->gpu_model[0])
        text_append(text, size, "%" PRId64 " x ", job->gpus);
    text_append(text, size, "%s", job->gpu_model);
}

static void append_joules(const struct job *job, enum metric metric, const char *whose, char *text,
                          size_t size)
{
    int64_t joules = job->totals[metric];
    if (!is_known(joules))
        return;
    text_append(text, size, "%s%s for the %s", text[0] ? ", " : "",
                format_cell(CELL_ENERGY_J, (union cell){.integer = joules}).text, whose);
    if (job->wall_ms > 0)
        text_append(text, size, " (%.0f W)", (double)joules * SECOND_MS / (double)job->wall_ms);
}

void append_energy(const struct job *job, char *text, size_t size)
{
    append_joules(job, METRIC_GPU_ENERGY, job->gpus == 1 ? "GPU" : "GPUs", text, size);
    append_joules(job, METRIC_NODE_ENERGY, job->nodes_seen > 1 ? "nodes" : "node", text, size);
}
