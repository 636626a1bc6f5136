/* The table of findings. */
#include "analysis/findings/rules.h"

#include <string.h>

struct finding_row {
    const char *kind;
    const char *title;
    finding_rule *applies;
    bool is_failure;
    bool needs_own_figures;      /* so it says nothing where they hold other jobs' use too */
    const char *explained_by[3]; /* earlier kinds that make this one a mere symptom */
};

/* The gravest first. */
// clang-format off
static const struct finding_row rows[] = {
    {"oom", "out of memory", find_oom, .is_failure = true},
    {"timeout", "timed out", find_timeout, .is_failure = true},
    {"cancelled", "cancelled", find_cancelled, .is_failure = true,
     .explained_by = {"oom", "timeout"}},
    {"lost", "lost", find_lost, .is_failure = true, .explained_by = {"oom", "timeout"}},
    {"stalled", "stalled", find_stall, .is_failure = true},
    {"memory-growth", "memory growing", find_memory_growth, .needs_own_figures = true},
    {"memory-pressure", "short of memory", find_memory_pressure, .needs_own_figures = true},
    {"cpu-throttled", "CPU throttled", find_throttling, .needs_own_figures = true},
    {"io-wait", "waiting for I/O", find_io_wait, .needs_own_figures = true,
     .explained_by = {"memory-pressure", "cpu-throttled"}},
    {"idle-cpus", "idle CPUs", find_idle_cpus, .needs_own_figures = true,
     .explained_by = {"memory-pressure", "cpu-throttled"}},
    {"idle-memory", "idle memory", find_idle_memory, .needs_own_figures = true,
     .explained_by = {"oom", "memory-growth", "memory-pressure"}},
};
// clang-format on

_Static_assert(ARRAY_LENGTH(rows) <= FINDINGS_MAX, "raise FINDINGS_MAX");

static bool is_explained(const struct finding_row *row, const struct findings *found)
{
    for (size_t i = 0; i < ARRAY_LENGTH(row->explained_by) && row->explained_by[i]; i++) {
        for (size_t k = 0; k < found->count; k++) {
            if (strcmp(found->items[k].kind, row->explained_by[i]) == 0)
                return true;
        }
    }
    return false;
}

void findings_of_job(const struct job *job, const struct series *series,
                     const struct finding_settings *settings, struct findings *findings)
{
    static const struct series no_series;
    findings->count = 0;
    for (const struct finding_row *row = rows; row < rows + ARRAY_LENGTH(rows); row++) {
        if (settings->kinds[row - rows].is_disabled ||
            (row->needs_own_figures && job->scope == SCOPE_SHARED) || is_explained(row, findings))
            continue;
        struct finding *finding = &findings->items[findings->count];
        finding->kind = row->kind;
        finding->title = row->title;
        finding->is_failure = row->is_failure;
        finding->evidence[0] = finding->remedy[0] = '\0';
        if (row->applies(job, series ? series : &no_series, finding))
            findings->count++;
    }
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
