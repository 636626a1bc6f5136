/* Advice for one name: which runs count, its CPUs, the back-test and the savings. */
#include "analysis/advice/advice.h"

enum {
    ENOUGH_OF_A_FAMILY = 5,
    RUNS_FOR_FAMILY = 20,
    RUNS_FOR_NODES = 9,
    RUNS_FOR_CPUS = 40,
};

/* Room for page tables, the kernel's other memory, and the cache of the program's own files. */
static const struct need_margin memory_margin = {
    0.10, 16 * MIB, {MIB, 4 * MIB, 16 * MIB, 64 * MIB, 256 * MIB, GIB}};
static const struct need_margin wall_margin = {
    0.15, 10 * SECOND_MS, {SECOND_MS, 10 * SECOND_MS, MINUTE_MS, 5 * MINUTE_MS, HOUR_MS}};

static bool has_worth(const struct run *run, enum figure_worth least)
{
    return run->worth[RESOURCE_MEMORY] >= least || run->worth[RESOURCE_WALL] >= least ||
           run->worth[RESOURCE_CPU_TIME] >= least;
}

/* The advice is for a job of this run's shape: the commonest number of nodes of late. */
static const struct run *model_run(const struct run *runs, size_t count)
{
    const struct run *recent[RUNS_FOR_NODES];
    size_t taken = 0;
    for (size_t i = count; i-- > 0 && taken < RUNS_FOR_NODES;) {
        if (has_worth(&runs[i], FIGURE_KILLED))
            recent[taken++] = &runs[i];
    }
    const struct run *model = &runs[count - 1];
    size_t most_alike = 0;
    for (size_t i = 0; i < taken; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < taken; k++)
            alike += recent[k]->nodes == recent[i]->nodes;
        if (alike > most_alike) {
            most_alike = alike;
            model = recent[i];
        }
    }
    return model;
}

/* Among the latest runs, the most trusted basis that has enough, else the one that has most. */
static enum memory_basis choose_memory_basis(const struct run *runs, size_t count, int64_t nodes)
{
    size_t measured[BASIS_COUNT] = {0};
    size_t taken = 0;
    enum memory_basis of_bounds = BASIS_JOBMON;
    for (size_t i = count; i-- > 0 && taken < RUNS_FOR_FAMILY;) {
        enum figure_worth worth =
            runs[i].nodes == nodes ? runs[i].worth[RESOURCE_MEMORY] : FIGURE_NONE;
        measured[runs[i].memory_basis] += worth == FIGURE_MEASURED;
        taken += worth == FIGURE_MEASURED;
        if (worth == FIGURE_AT_LEAST)
            of_bounds = MAX(of_bounds, runs[i].memory_basis);
    }
    /* jobmon's own bounds count in any case, so this keeps the most of them. */
    if (!taken)
        return of_bounds;
    enum memory_basis best = BASIS_JOBMON;
    for (enum memory_basis basis = best + 1; basis < BASIS_COUNT; basis++) {
        if (measured[best] < ENOUGH_OF_A_FAMILY && measured[basis] > measured[best])
            best = basis;
    }
    return best;
}

static void note_other_families(const struct run *runs, size_t count, struct advice *advice)
{
    size_t seen = 0;
    for (size_t i = count; i-- > 0;) {
        const struct run *run = &runs[i];
        if (run->nodes != advice->nodes || run->worth[RESOURCE_MEMORY] != FIGURE_MEASURED)
            continue;
        seen++;
        if (run->memory_basis == advice->memory_basis)
            continue;
        advice->runs_of_other_bases++;
        if (seen <= RUNS_FOR_FAMILY)
            advice->other_basis_peak_bytes =
                MAX(advice->other_basis_peak_bytes, run->figures[RESOURCE_MEMORY]);
    }
}

static int64_t memory_need_of(const struct run *run)
{
    return add_known(run->figures[RESOURCE_MEMORY], run->swap_bytes);
}

static enum figure_worth memory_worth(const struct run *run, enum memory_basis basis)
{
    enum figure_worth worth = run->worth[RESOURCE_MEMORY];
    if (run->memory_basis == basis || worth == FIGURE_KILLED || worth == FIGURE_NONE)
        return worth;
    /* jobmon's figure holds nothing that the job can spare, so no advice may be below it. */
    return run->memory_basis == BASIS_JOBMON ? FIGURE_AT_LEAST : FIGURE_NONE;
}

enum fit {
    FIT_UNTOLD,
    FIT_YES,
    FIT_NO,
};

/* Judges a run by the advice so far, and then adds it. */
static enum fit test_and_add(struct need_history *history, int64_t value, enum figure_worth worth,
                             int32_t array_index)
{
    if (worth == FIGURE_NONE)
        return FIT_UNTOLD;
    int64_t wanted = worth == FIGURE_KILLED ? add_known(value, 1) : value;
    int64_t advised = need_at_least(history);
    if (advised < wanted)
        advised = need_estimate(history).amount;
    need_add(history, value, worth, array_index);
    if (is_known(advised) && advised < wanted)
        return FIT_NO;
    return is_known(advised) && worth == FIGURE_MEASURED ? FIT_YES : FIT_UNTOLD;
}

static void replay(const struct run *runs, size_t count, struct advice *advice)
{
    struct need_history memory;
    struct need_history wall;
    need_begin(&memory, &memory_margin);
    need_begin(&wall, &wall_margin);
    size_t outcomes[FIT_NO + 1] = {0};
    for (const struct run *run = runs; run < runs + count; run++) {
        if (run->nodes != advice->nodes) {
            advice->runs_on_other_node_counts++;
            continue;
        }
        enum figure_worth worth = memory_worth(run, advice->memory_basis);
        enum fit memory_fit = test_and_add(&memory, memory_need_of(run), worth, run->array_index);
        enum fit wall_fit = test_and_add(&wall, run->figures[RESOURCE_WALL],
                                         run->worth[RESOURCE_WALL], run->array_index);
        outcomes[MAX(memory_fit, wall_fit)]++;
        advice->runs += has_worth(run, FIGURE_KILLED);
        advice->misses_nodes |= run->misses_nodes;
        advice->lacks_state |= run->lacks_state;
        advice->lacks_step_totals |= run->lacks_step_totals;
    }
    advice->memory = need_estimate(&memory);
    advice->wall = need_estimate(&wall);
    size_t tested = outcomes[FIT_YES] + outcomes[FIT_NO];
    advice->fitted = tested ? (double)outcomes[FIT_YES] / (double)tested : NAN;
}

/* The most CPUs that any recent run kept busy. NAN unless one was seen whole or was killed. */
static double busy_cpus(const struct run *runs, size_t count, int64_t nodes)
{
    double busiest = 0;
    size_t measured = 0;
    bool is_told = false;
    for (size_t i = count; i-- > 0 && measured < RUNS_FOR_CPUS;) {
        const struct run *run = &runs[i];
        if (run->nodes != nodes || run->worth[RESOURCE_CPU_TIME] == FIGURE_NONE ||
            run->worth[RESOURCE_WALL] == FIGURE_NONE)
            continue;
        /* An import's wall time is cut to whole seconds. */
        double wall_ms = (double)run->figures[RESOURCE_WALL] + MAX(run->resolution_ms, 1);
        busiest = fmax(busiest, (double)run->figures[RESOURCE_CPU_TIME] / wall_ms);
        measured += run->worth[RESOURCE_CPU_TIME] == FIGURE_MEASURED;
        is_told |= has_worth(run, FIGURE_KILLED) && !run->misses_nodes;
    }
    return is_told ? fmin(busiest, 1e9) : NAN;
}

static int64_t advise_cpus(const struct run *runs, size_t count, const struct advice *advice)
{
    double busy = busy_cpus(runs, count, advice->nodes);
    if (isnan(busy))
        return UNKNOWN;
    /* A parallel program that scales this well runs that many threads, and needs a CPU for each. */
    if (busy >= 0.8 * advice->asked_cpus && busy <= advice->asked_cpus)
        busy = advice->asked_cpus;
    double on_each_node = ceil(busy / (double)advice->nodes - 0.1);
    return (int64_t)fmax(on_each_node, 1) * advice->nodes;
}

static void add_to_total(double *total, double amount)
{
    if (!isnan(amount))
        *total = isnan(*total) ? amount : *total + amount;
}

static void count_savings(const struct run *runs, size_t count, struct advice *advice)
{
    for (const struct run *run = runs; run < runs + count; run++) {
        if (run->nodes != advice->nodes || run->worth[RESOURCE_WALL] != FIGURE_MEASURED)
            continue;
        double hours = (double)run->figures[RESOURCE_WALL] / HOUR_MS;
        if (run->memory_limit_bytes > 0 && is_known(advice->memory.amount) &&
            (memory_worth(run, advice->memory_basis) == FIGURE_NONE ||
             memory_need_of(run) <= advice->memory.amount)) {
            double spare_gib = (double)(run->memory_limit_bytes - advice->memory.amount) / GIB;
            add_to_total(&advice->saved_gib_hours, spare_gib * run->nodes * hours);
        }
        if (is_known(advice->cpus))
            add_to_total(&advice->saved_core_hours, (run->cpus - (double)advice->cpus) * hours);
    }
}

struct advice advise(const struct run *runs, size_t count)
{
    const struct run *model = model_run(runs, count);
    struct advice advice = {
        .nodes = model->nodes,
        .uses_select = model->uses_select,
        .asked_memory_bytes = model->memory_limit_bytes,
        .asked_cpus = model->cpus,
        .saved_gib_hours = NAN,
        .saved_core_hours = NAN,
    };
    advice.memory_basis = choose_memory_basis(runs, count, advice.nodes);
    note_other_families(runs, count, &advice);
    replay(runs, count, &advice);
    advice.cpus = advise_cpus(runs, count, &advice);
    count_savings(runs, count, &advice);
    return advice;
}
