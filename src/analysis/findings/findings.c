/* The table of findings. */
#include "analysis/findings/rules.h"

#include <string.h>

#include "analysis/gpu_facts.h"
#include "analysis/job_facts.h"

struct finding_row {
    const char *kind;
    const char *title;
    finding_rule *applies;
    bool is_failure;
    bool needs_own_figures; /* so it says nothing where they hold other jobs' use too */
    struct finding_threshold threshold;
    const char *explained_by[4]; /* earlier kinds that make this one a mere symptom */
};

/* The gravest first. */
// clang-format off
static const struct finding_row rows[] = {
    {"oom", "out of memory", find_oom, .is_failure = true},
    {"gpu-error", "GPU error", find_gpu_error},
    {"timeout", "timed out", find_timeout, .is_failure = true},
    {"cancelled", "cancelled", find_cancelled, .is_failure = true,
     .explained_by = {"oom", "timeout"}},
    {"lost", "lost", find_lost, .is_failure = true, .explained_by = {"oom", "timeout"}},
    {"stalled", "stalled", find_stall, .is_failure = true},
    {"went-silent", "went silent", find_silence, .is_failure = true, .needs_own_figures = true,
     .threshold = {600, 1, 604800, "the least silence, in seconds"}},
    {"gpu-memory-full", "GPU memory full", find_full_gpu_memory, .needs_own_figures = true,
     .threshold = {GPU_FULL_SHARE, 0, 1, "the least share of a GPU's memory that it filled"}},
    {"memory-growth", "memory growing", find_memory_growth, .needs_own_figures = true,
     .threshold = {16, 1, 1048576, "the least rise, in MiB"}},
    {"memory-pressure", "short of memory", find_memory_pressure, .needs_own_figures = true,
     .threshold = {0.1, 0, 1, "the least share of its run that it waited for memory"}},
    {"cpu-throttled", "CPU throttled", find_throttling, .needs_own_figures = true,
     .threshold = {0.2, 0, 1000, "the least ratio of throttled time to wall time"}},
    {"bad-pinning", "badly pinned", find_bad_pinning, .needs_own_figures = true,
     .threshold = {CROWDED_SHARE, 0, 1, "the least share of its run that it was badly pinned"},
     .explained_by = {"cpu-throttled"}},
    {"oversubscribed", "too many threads", find_oversubscription, .needs_own_figures = true,
     .threshold = {3, 2, 1000, "the least ratio of runnable threads to CPUs"},
     .explained_by = {"cpu-throttled"}},
    {"unbalanced", "unbalanced", find_imbalance, .needs_own_figures = true,
     .threshold = {2, 1.1, 1000, "the least ratio between nodes, or between like processes"},
     .explained_by = {"oom", "went-silent", "bad-pinning", "oversubscribed"}},
    {"io-wait", "waiting for I/O", find_io_wait, .needs_own_figures = true,
     .threshold = {0.4, 0, 1, "the least share of its run that it waited for I/O"},
     .explained_by = {"memory-pressure", "cpu-throttled"}},
    {"gpu-throttled", "GPU throttled", find_gpu_throttling,
     .threshold = {0.1, 0, 1, "the least share of its run that a GPU was slowed down"}},
    {"idle-gpus", "idle GPUs", find_idle_gpus, .needs_own_figures = true,
     .explained_by = {"gpu-error"}},
    {"gpu-starved", "GPU starved", find_gpu_starvation, .needs_own_figures = true,
     .threshold = {GPU_WAITING_SHARE, 0, 1, "the greatest utilisation of the GPUs that it used"},
     .explained_by = {"gpu-error", "went-silent"}},
    {"low-gpu-use", "low GPU use", find_low_gpu_use, .needs_own_figures = true,
     .threshold = {0.25, 0, 1, "the greatest utilisation of the GPUs that it used"},
     .explained_by = {"gpu-error", "gpu-starved", "memory-pressure", "bad-pinning"}},
    {"idle-cpus", "idle CPUs", find_idle_cpus, .needs_own_figures = true,
     .threshold = {0.35, 0, 1, "the greatest share of its CPUs that it used"},
     .explained_by = {"memory-pressure", "cpu-throttled", "bad-pinning", "oversubscribed"}},
    {"idle-memory", "idle memory", find_idle_memory, .needs_own_figures = true,
     .threshold = {0.25, 0, 1, "the greatest share of its memory limit that it used"},
     .explained_by = {"oom", "memory-growth", "memory-pressure"}},
    {"idle-time", "time limit too high", find_idle_time,
     .threshold = {0.1, 0, 1, "the greatest share of its time limit that it used"},
     .explained_by = {"oom", "cancelled"}},
};
// clang-format on

size_t finding_kind_count(void)
{
    return ARRAY_LENGTH(rows);
}

const char *finding_kind_name(size_t kind)
{
    return rows[kind].kind;
}

const struct finding_threshold *finding_kind_threshold(size_t kind)
{
    return &rows[kind].threshold;
}

static bool is_explained(size_t kind, const bool applies[])
{
    const struct finding_row *row = &rows[kind];
    for (size_t i = 0; i < ARRAY_LENGTH(row->explained_by) && row->explained_by[i]; i++) {
        for (size_t cause = 0; cause < kind; cause++) {
            if (applies[cause] && strcmp(rows[cause].kind, row->explained_by[i]) == 0)
                return true;
        }
    }
    return false;
}

void findings_of_job(const struct job *job, const struct series *series,
                     const struct part_list *parts, const struct finding_settings *settings,
                     struct findings *findings)
{
    static const struct series no_series;
    static const struct part_list no_parts;
    static const struct finding_setting unchanged;
    bool applies[ARRAY_LENGTH(rows)] = {false};
    findings->count = 0;
    for (size_t kind = 0; kind < ARRAY_LENGTH(rows) && findings->count < FINDINGS_MAX; kind++) {
        const struct finding_row *row = &rows[kind];
        if ((row->needs_own_figures && job->scope == SCOPE_SHARED) || is_explained(kind, applies))
            continue;
        const struct finding_setting *setting =
            settings->kinds ? &settings->kinds[kind] : &unchanged;
        struct rule_input input = {
            job,
            series ? series : &no_series,
            parts ? parts : &no_parts,
            setting->has_threshold ? setting->threshold : row->threshold.by_default,
        };
        struct finding *finding = &findings->items[findings->count];
        finding->kind = row->kind;
        finding->title = row->title;
        finding->is_failure = row->is_failure;
        finding->evidence[0] = finding->remedy[0] = '\0';
        /* A disabled cause still explains its symptoms, whose remedies would be wrong. */
        applies[kind] = row->applies(&input, finding);
        if (applies[kind] && !setting->is_disabled)
            findings->count++;
    }
}

const char *findings_remark(const struct job *job, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].is_failure)
            return NULL;
    }
    if (job->state == STATE_SUCCEEDED || job->state == STATE_RUNNING) {
        if (findings->count)
            return NULL;
        return job->state == STATE_RUNNING ? "Nothing stands out so far." : "No findings.";
    }
    if (job_has_failed(job) || job->state == STATE_CANCELLED)
        return "Its figures do not show why it did not succeed.";
    return "How it ended is unknown: it may have succeeded, failed or been killed. The scheduler's "
           "history can tell (`jobmon load --from`), and so can a script that ends with "
           "`jobmon stop --exit-status $?`.";
}

bool series_next_step(const struct series *series, enum metric metric, int64_t shortest_ms,
                      struct series_step *step)
{
    const struct series_point *from = step->to;
    for (size_t i = from ? (size_t)(from - series->points) + 1 : 0; i < series->count; i++) {
        const struct series_point *to = &series->points[i];
        if (sample_get(&to->sample, metric) < 0 || to->offset_ms < 0)
            continue;
        if (!from)
            from = to;
        if (to->offset_ms - from->offset_ms < shortest_ms)
            continue;
        int64_t growth = to->sample.values[metric] - from->sample.values[metric];
        *step = (struct series_step){to->offset_ms - from->offset_ms,
                                     metric_column_value(metric, growth), from, to};
        return true;
    }
    return false;
}
