/* Telling likely crashes from finished runs, where no status does. */
#include "analysis/advice/crashes.h"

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

/* A run whose end is less sure than others' is suspect if it is any smaller; else only if short. */
static void mark_if_crash(struct run *run, const struct usual_run *usual,
                          enum end_doubt least_doubt)
{
    if (run->end_doubt == DOUBT_NONE || run->quality[RESOURCE_WALL] != FIGURE_MEASURED)
        return;
    bool is_less_sure = run->end_doubt > least_doubt;
    double short_ms = fmin(usual->wall_ms * (is_less_sure ? 0.95 : 2.0 / 3), usual->wall_ms - 500);
    bool is_small = run->quality[RESOURCE_MEMORY] == FIGURE_MEASURED &&
                    (double)run->figures[RESOURCE_MEMORY] < 0.9 * usual->memory_bytes;
    run->may_have_crashed =
        (double)run->figures[RESOURCE_WALL] < short_ms || (is_less_sure && is_small);
    for (enum resource resource = 0; run->may_have_crashed && resource < RESOURCE_COUNT;
         resource++) {
        if (run->quality[resource] == FIGURE_MEASURED && (resource != RESOURCE_MEMORY || is_small))
            run->quality[resource] = FIGURE_AT_LEAST;
    }
}

int run_compare_sizes(const void *left, const void *right)
{
    float a = fminf(((const struct run *)left)->size, INFINITY);
    float b = fminf(((const struct run *)right)->size, INFINITY);
    return (a > b) - (a < b);
}

void mark_likely_crashes(struct run *runs, size_t count)
{
    enum end_doubt least_doubt = DOUBT_NO_STOP;
    for (size_t i = 0; i < count; i++) {
        if (runs[i].quality[RESOURCE_WALL] == FIGURE_MEASURED)
            least_doubt = MIN(least_doubt, (enum end_doubt)runs[i].end_doubt);
    }
    struct usual_run usual = {0};
    size_t added = 0;
    for (size_t i = 0; i < count; i++) {
        while (added < count && run_compare_sizes(&runs[added], &runs[i]) <= 0)
            add_to_usual(&usual, &runs[added++]);
        mark_if_crash(&runs[i], &usual, least_doubt);
    }
}
