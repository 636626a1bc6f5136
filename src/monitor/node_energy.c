/* A span in which energy may have gone uncounted is left out, of the total and of its time. */
#include "monitor/node_energy.h"

#include <string.h>

#include "monitor/coverage.h"

enum {
    /* Above what any one processor, or its memory, draws. */
    HIGHEST_PACKAGE_W = 1000,
    HIGHEST_MEMORY_W = 250,
    /* Two readings of power say little about a longer time between them. */
    LONGEST_POWER_SPAN_MS = 2 * MINUTE_MS,
};

static int64_t counted_uj(const struct meter *meter, int64_t before, int64_t after, int64_t span_ms)
{
    if (!meter->range_uj)
        return after >= before ? after - before : UNKNOWN;
    int64_t highest_uj = span_ms * 1000 * (meter->is_memory ? HIGHEST_MEMORY_W : HIGHEST_PACKAGE_W);
    /* It may have gone all the way round. */
    if (highest_uj >= meter->range_uj)
        return UNKNOWN;
    int64_t used_uj = after - before + (after < before ? meter->range_uj : 0);
    /* A fall by under half the range, which no such span can explain, is a reset. */
    bool was_reset = after < before && used_uj > MAX(highest_uj, meter->range_uj / 2);
    return used_uj < 0 || was_reset ? UNKNOWN : used_uj;
}

static int64_t drawn_uj(int64_t before_uw, int64_t after_uw, int64_t span_ms)
{
    return span_ms <= LONGEST_POWER_SPAN_MS ? (before_uw + after_uw) / 2 * span_ms / 1000 : UNKNOWN;
}

static void add_span(struct node_energy *energy, const struct meters *meters,
                     const int64_t values[], int64_t span_ms)
{
    int64_t sum_uj = 0;
    for (size_t i = 0; i < meters->count; i++) {
        int64_t used_uj =
            meter_kinds[meters->kind].tells_power
                ? drawn_uj(energy->values[i], values[i], span_ms)
                : counted_uj(&meters->items[i], energy->values[i], values[i], span_ms);
        if (!is_known(used_uj))
            return;
        sum_uj += used_uj;
    }
    energy->total_uj = add_known(energy->total_uj, sum_uj);
    energy->covered_ms += span_ms;
}

void node_energy_add(struct node_energy *energy, const struct meters *meters,
                     const int64_t values[], int64_t now_ms)
{
    for (size_t i = 0; i < meters->count; i++) {
        if (!is_known(values[i]))
            return;
    }
    if (energy->read_ms)
        add_span(energy, meters, values, now_ms - energy->read_ms);
    memcpy(energy->values, values, meters->count * sizeof *values);
    energy->read_ms = now_ms;
}

int64_t node_energy_poll(struct node_energy *energy, const struct meters *meters, int64_t now_ms)
{
    int64_t values[MAX_METERS];
    for (size_t i = 0; i < meters->count; i++)
        values[i] = meter_read(meters->kind, &meters->items[i]);
    node_energy_add(energy, meters, values, now_ms);
    /* A virtual machine can have counters that never move. */
    return energy->total_uj > 0 ? energy->total_uj / 1000 : UNKNOWN;
}

bool node_energy_is_due(const struct node_energy *energy, const struct meters *meters,
                        bool is_thorough, bool is_first)
{
    /* Firmware can be slow to tell power, and `start` is waiting for the first poll. */
    if (is_first && meter_kinds[meters->kind].tells_power)
        return false;
    return is_thorough || !energy->read_ms;
}

bool node_energy_covers(const struct node_energy *energy, int64_t wall_ms, bool is_thorough,
                        int64_t now_ms)
{
    int64_t pending_ms = now_ms - energy->read_ms;
    /* A thorough poll has tried the meters, so nothing is pending after it. */
    if (is_thorough || pending_ms > MINUTE_MS)
        pending_ms = 0;
    return readings_cover_job(energy->covered_ms, pending_ms, wall_ms);
}
