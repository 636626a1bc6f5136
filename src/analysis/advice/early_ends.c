/* Telling likely crashes from finished runs, where no status does. */
#include "analysis/advice/early_ends.h"

/* Runs count by their length, so that any number of quick crashes do not make one seem usual. */
struct usual_run {
    double weight, wall_ms;
    double memory_weight, memory_bytes;
};

static void add_to_usual(struct usual_run *usual, const struct run *run)
{
    if (run->quality[RESOURCE_WALL] != FIGURE_MEASURED)
        return;
    double weight = (double)run->figures[RESOURCE_WALL] + 1;
    usual->weight += weight;
    usual->wall_ms += (weight - usual->wall_ms) * weight / usual->weight;
    if (run->quality[RESOURCE_MEMORY] != FIGURE_MEASURED)
        return;
    usual->memory_weight += weight;
    usual->memory_bytes += ((double)run->figures[RESOURCE_MEMORY] - usual->memory_bytes) * weight /
                           usual->memory_weight;
}

static void mark_if_early(struct run *run, const struct usual_run *usual)
{
    double wall_ms = (double)run->figures[RESOURCE_WALL];
    if (!run->lacks_status || run->quality[RESOURCE_WALL] != FIGURE_MEASURED ||
        wall_ms >= fmin(usual->wall_ms * 2 / 3, usual->wall_ms - SECOND_MS / 2.0))
        return;
    run->ended_early = true;
    bool has_usual_memory = (double)run->figures[RESOURCE_MEMORY] >= 0.9 * usual->memory_bytes;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (run->quality[resource] == FIGURE_MEASURED &&
            !(resource == RESOURCE_MEMORY && has_usual_memory))
            run->quality[resource] = FIGURE_AT_LEAST;
    }
}

int run_compare_sizes(const void *left, const void *right)
{
    float a = fminf(((const struct run *)left)->size, INFINITY);
    float b = fminf(((const struct run *)right)->size, INFINITY);
    return (a > b) - (a < b);
}

void mark_early_ends(struct run *runs, size_t count)
{
    struct usual_run usual = {0};
    size_t added = 0;
    for (size_t i = 0; i < count; i++) {
        while (added < count && run_compare_sizes(&runs[added], &runs[i]) <= 0)
            add_to_usual(&usual, &runs[added++]);
        mark_if_early(&runs[i], &usual);
    }
}
