/* Choosing one source of memory figures, and what the others' then count for. */
#include "analysis/advice/basis.h"

#include "analysis/advice/submissions.h"

enum {
    ENOUGH_OF_A_BASIS = 5,
    SUBMISSIONS_FOR_BASIS = 20,
};

static bool is_measured(const struct run *run, int64_t nodes)
{
    return run->nodes == nodes && run->quality[RESOURCE_MEMORY] == FIGURE_MEASURED;
}

/* Among the latest runs, the most trusted basis that has enough, else the one that has most. */
static enum memory_basis best_basis(const struct run *runs, size_t count, int64_t nodes)
{
    size_t measured[BASIS_COUNT] = {0};
    struct latest_submissions latest = {SUBMISSIONS_FOR_BASIS};
    enum memory_basis of_bounds = BASIS_JOBMON;
    for (size_t i = count; i-- > 0 && latest_include(&latest, &runs[i]);) {
        if (is_measured(&runs[i], nodes)) {
            measured[runs[i].memory_basis]++;
            latest_take(&latest, &runs[i]);
        } else if (runs[i].nodes == nodes && runs[i].quality[RESOURCE_MEMORY] == FIGURE_AT_LEAST) {
            of_bounds = MAX(of_bounds, runs[i].memory_basis);
        }
    }
    /* Only lower bounds are left. jobmon's count under any basis, so choose the other one. */
    if (!latest.count)
        return of_bounds;
    enum memory_basis best = BASIS_JOBMON;
    for (enum memory_basis basis = best + 1; basis < BASIS_COUNT; basis++) {
        if (measured[best] < ENOUGH_OF_A_BASIS && measured[basis] > measured[best])
            best = basis;
    }
    return best;
}

struct basis_choice basis_choose(const struct run *runs, size_t count, int64_t nodes)
{
    struct basis_choice choice = {best_basis(runs, count, nodes)};
    struct latest_submissions latest = {SUBMISSIONS_FOR_BASIS};
    for (size_t i = count; i-- > 0;) {
        const struct run *run = &runs[i];
        if (!is_measured(run, nodes))
            continue;
        bool is_other = run->memory_basis != choice.chosen;
        choice.runs_of_others += is_other;
        if (!latest_include(&latest, run))
            continue;
        latest_take(&latest, run);
        if (is_other)
            choice.other_peak_bytes = MAX(choice.other_peak_bytes, run->figures[RESOURCE_MEMORY]);
    }
    return choice;
}

bool basis_measured_any(const struct basis_choice *choice, const struct run *runs, size_t count)
{
    for (const struct run *run = runs; run < runs + count; run++) {
        if (run->memory_basis == choice->chosen && run->quality[RESOURCE_MEMORY] == FIGURE_MEASURED)
            return true;
    }
    return false;
}

enum figure_quality basis_quality(const struct basis_choice *choice, const struct run *run,
                                  bool is_beside_basis)
{
    enum figure_quality quality = run->quality[RESOURCE_MEMORY];
    if (run->memory_basis == choice->chosen || quality == FIGURE_KILLED || quality == FIGURE_NONE)
        return quality;
    /* Only jobmon's own figures are sure enough to put a higher one down to page cache. And the
     * tasks of an array that it missed may be the largest. */
    bool may_be_cache = basis_counts_cache(run->memory_basis) && choice->chosen == BASIS_JOBMON;
    return may_be_cache && !is_beside_basis ? FIGURE_NONE : FIGURE_AT_LEAST;
}
