/* Advice for one name: which runs count, its CPUs, the back-test and the savings. */
#include "analysis/advice/advice.h"

enum {
    ENOUGH_OF_A_BASIS = 5,
    RUNS_FOR_BASIS = 20,
    RUNS_FOR_NODES = 9,
    RUNS_FOR_CPUS = 40,
};

/* Room for page tables, the kernel's other memory, and the cache of the program's own files. */
static const struct need_margin memory_margin = {
    0.10, 16 * MIB, {MIB, 4 * MIB, 16 * MIB, 64 * MIB, 256 * MIB, GIB}};
static const struct need_margin wall_margin = {
    0.15, 10 * SECOND_MS, {SECOND_MS, 10 * SECOND_MS, MINUTE_MS, 5 * MINUTE_MS, HOUR_MS}};

static bool has_quality(const struct run *run, enum figure_quality least)
{
    return run->quality[RESOURCE_MEMORY] >= least || run->quality[RESOURCE_WALL] >= least ||
           run->quality[RESOURCE_CPU_TIME] >= least;
}

/* The latest run with the commonest number of nodes among recent runs. Advice is for that. */
static const struct run *typical_run(const struct run *runs, size_t count)
{
    const struct run *recent[RUNS_FOR_NODES];
    size_t taken = 0;
    for (size_t i = count; i-- > 0 && taken < RUNS_FOR_NODES;) {
        if (has_quality(&runs[i], FIGURE_KILLED))
            recent[taken++] = &runs[i];
    }
    const struct run *typical = &runs[count - 1];
    size_t most_alike = 0;
    for (size_t i = 0; i < taken; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < taken; k++)
            alike += recent[k]->nodes == recent[i]->nodes;
        if (alike > most_alike) {
            most_alike = alike;
            typical = recent[i];
        }
    }
    return typical;
}

/* Among the latest runs, the most trusted basis that has enough, else the one that has most. */
static enum memory_basis choose_memory_basis(const struct run *runs, size_t count, int64_t nodes)
{
    size_t measured[BASIS_COUNT] = {0};
    size_t taken = 0;
    enum memory_basis of_bounds = BASIS_JOBMON;
    for (size_t i = count; i-- > 0 && taken < RUNS_FOR_BASIS;) {
        enum figure_quality quality =
            runs[i].nodes == nodes ? runs[i].quality[RESOURCE_MEMORY] : FIGURE_NONE;
        measured[runs[i].memory_basis] += quality == FIGURE_MEASURED;
        taken += quality == FIGURE_MEASURED;
        if (quality == FIGURE_AT_LEAST)
            of_bounds = MAX(of_bounds, runs[i].memory_basis);
    }
    /* Only lower bounds are left. jobmon's count under any basis, so choose the other one. */
    if (!taken)
        return of_bounds;
    enum memory_basis best = BASIS_JOBMON;
    for (enum memory_basis basis = best + 1; basis < BASIS_COUNT; basis++) {
        if (measured[best] < ENOUGH_OF_A_BASIS && measured[basis] > measured[best])
            best = basis;
    }
    return best;
}

static void note_other_bases(const struct run *runs, size_t count, struct advice *advice)
{
    size_t seen = 0;
    for (size_t i = count; i-- > 0;) {
        const struct run *run = &runs[i];
        if (run->nodes != advice->nodes || run->quality[RESOURCE_MEMORY] != FIGURE_MEASURED)
            continue;
        seen++;
        if (run->memory_basis == advice->memory_basis)
            continue;
        advice->runs_of_other_bases++;
        if (seen <= RUNS_FOR_BASIS)
            advice->other_basis_peak_bytes =
                MAX(advice->other_basis_peak_bytes, run->figures[RESOURCE_MEMORY]);
    }
}

static int64_t memory_need_of(const struct run *run)
{
    return add_known(add_known(run->figures[RESOURCE_MEMORY], run->swap_bytes),
                     run->doubtful_bytes);
}

static enum figure_quality memory_quality(const struct run *run, enum memory_basis basis)
{
    enum figure_quality quality = run->quality[RESOURCE_MEMORY];
    if (run->memory_basis == basis || quality == FIGURE_KILLED || quality == FIGURE_NONE)
        return quality;
    /* jobmon's figure leaves out page cache, so it is a lower bound under any basis. */
    return run->memory_basis == BASIS_JOBMON ? FIGURE_AT_LEAST : FIGURE_NONE;
}

enum fit {
    FIT_UNKNOWN,
    FIT_YES,
    FIT_NO,
};

/* Tests whether a run fits the advice from the runs before it, and then adds it. */
static enum fit test_and_add(struct need_history *history, int64_t value,
                             enum figure_quality quality, int32_t array_index)
{
    if (quality == FIGURE_NONE)
        return FIT_UNKNOWN;
    int64_t wanted = quality == FIGURE_KILLED ? add_known(value, 1) : value;
    int64_t advised = need_at_least(history);
    if (advised < wanted)
        advised = need_estimate(history).amount;
    need_add(history, value, quality, array_index);
    if (is_known(advised) && advised < wanted)
        return FIT_NO;
    return is_known(advised) && quality == FIGURE_MEASURED ? FIT_YES : FIT_UNKNOWN;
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
        enum figure_quality quality = memory_quality(run, advice->memory_basis);
        enum fit memory_fit = test_and_add(&memory, memory_need_of(run), quality, run->array_index);
        enum fit wall_fit = test_and_add(&wall, run->figures[RESOURCE_WALL],
                                         run->quality[RESOURCE_WALL], run->array_index);
        outcomes[MAX(memory_fit, wall_fit)]++;
        advice->runs += has_quality(run, FIGURE_KILLED);
        advice->misses_nodes |= run->misses_nodes;
        advice->frees_lazily |= run->doubtful_bytes > MAX(run->figures[RESOURCE_MEMORY], 0) / 10;
        advice->lacks_state |= run->lacks_state;
        advice->lacks_step_totals |= run->lacks_step_totals;
    }
    advice->memory = need_estimate(&memory);
    advice->wall = need_estimate(&wall);
    size_t tested = outcomes[FIT_YES] + outcomes[FIT_NO];
    advice->fitted = tested ? (double)outcomes[FIT_YES] / (double)tested : NAN;
}

struct cpu_use {
    double busy;            /* the most CPUs that any recent run kept busy */
    double least;           /* the most that one needed, whatever it kept busy */
    enum cpu_reason reason; /* for that one */
    bool has_usable_run;    /* that was seen whole, or was killed */
};

static struct cpu_use recent_cpu_use(const struct run *runs, size_t count, int64_t nodes)
{
    struct cpu_use use = {0};
    size_t measured = 0;
    for (size_t i = count; i-- > 0 && measured < RUNS_FOR_CPUS;) {
        const struct run *run = &runs[i];
        if (run->nodes != nodes || run->quality[RESOURCE_CPU_TIME] == FIGURE_NONE ||
            run->quality[RESOURCE_WALL] == FIGURE_NONE)
            continue;
        /* An import's wall time is cut to whole seconds. */
        double wall_ms = (double)run->figures[RESOURCE_WALL] + MAX(run->resolution_ms, 1);
        use.busy = fmax(use.busy, (double)run->figures[RESOURCE_CPU_TIME] / wall_ms);
        if (run->least_cpus > use.least) {
            use.least = run->least_cpus;
            use.reason = run->least_cpus_reason;
        }
        measured += run->quality[RESOURCE_CPU_TIME] == FIGURE_MEASURED;
        use.has_usable_run |= has_quality(run, FIGURE_KILLED) && !run->misses_nodes;
    }
    return use;
}

static int64_t cpus_for(double busy, const struct advice *advice)
{
    /* A parallel program that scales this well runs that many threads, and needs a CPU for each. */
    if (busy >= 0.8 * advice->asked_cpus && busy <= advice->asked_cpus)
        busy = advice->asked_cpus;
    double on_each_node = ceil(fmin(busy, 1e9) / (double)advice->nodes - 0.1);
    return (int64_t)fmax(on_each_node, 1) * advice->nodes;
}

static void advise_cpus(const struct run *runs, size_t count, struct advice *advice)
{
    struct cpu_use use = recent_cpu_use(runs, count, advice->nodes);
    advice->cpus = use.has_usable_run ? cpus_for(fmax(use.busy, use.least), advice) : UNKNOWN;
    bool is_raised = advice->cpus > cpus_for(use.busy, advice);
    advice->cpu_reason = is_raised ? use.reason : CPUS_AS_USED;
}

static void add_to_total(double *total, double amount)
{
    if (!isnan(amount))
        *total = isnan(*total) ? amount : *total + amount;
}

static void count_savings(const struct run *runs, size_t count, struct advice *advice)
{
    for (const struct run *run = runs; run < runs + count; run++) {
        if (run->nodes != advice->nodes || run->quality[RESOURCE_WALL] != FIGURE_MEASURED)
            continue;
        double hours = (double)run->figures[RESOURCE_WALL] / HOUR_MS;
        if (run->memory_limit_bytes > 0 && is_known(advice->memory.amount) &&
            (memory_quality(run, advice->memory_basis) == FIGURE_NONE ||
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
    const struct run *typical = typical_run(runs, count);
    struct advice advice = {
        .nodes = typical->nodes,
        .memory_warning = typical->memory_warning,
        .uses_select = typical->uses_select,
        .asked_memory_bytes = typical->memory_limit_bytes,
        .asked_cpus = typical->cpus,
        .saved_gib_hours = NAN,
        .saved_core_hours = NAN,
    };
    advice.memory_basis = choose_memory_basis(runs, count, advice.nodes);
    note_other_bases(runs, count, &advice);
    replay(runs, count, &advice);
    advise_cpus(runs, count, &advice);
    advice.gpus = advise_gpus(runs, count, typical);
    count_savings(runs, count, &advice);
    return advice;
}
