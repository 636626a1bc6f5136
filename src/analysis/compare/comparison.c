/* Comparing runs: a trimmed t-test on logarithms, with Holm's correction over all the tests. */
#include "analysis/compare/comparison.h"

#include "analysis/compare/student_t.h"
#include "base/array.h"

const char *const verdict_names[VERDICT_COUNT] = {
    "same", "higher", "lower", "killed", "too-few-runs", "sources-differ", "only-a", "only-b"};

/* The chance that a comparison of like runs calls anything at all a change. */
static const double FALSE_ALARM_RATE = 0.03;
/* A floor for the scatter, since a few runs can agree to the last digit by chance. */
static const double LEAST_SCATTER = 0.002;
/* Smaller changes are below the resolution of the counters. */
static const int64_t resolution[RESOURCE_COUNT] = {MIB, 20, 20, 2 * MIB, SECOND_MS};

enum {
    FEWEST_RUNS = 4 /* on both sides together */
};

struct summary {
    size_t kept;
    double mean_log;
    double squares; /* about the mean, winsorised: trimmed values count as the nearest kept */
    int64_t typical;
};

static int compare_values(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Trimming drops the top and bottom tenths, so that one run on a faulty node decides nothing. */
static struct summary summarise(int64_t *values, size_t count, bool trims)
{
    if (!count)
        return (struct summary){.typical = UNKNOWN};
    qsort(values, count, sizeof *values, compare_values);
    size_t cut = trims ? count / 10 : 0;
    size_t last = count - 1 - cut;
    double low = (double)MAX(values[cut], 1);
    double sum = 0;
    double kept_sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double above_low = log(fmax((double)values[MIN(i, last)], low) / low);
        sum += above_low;
        kept_sum += i <= last ? above_low : 0;
        squares += above_low * above_low;
    }
    size_t kept = count - 2 * cut;
    double mean_log = log(low) + kept_sum / (double)kept;
    return (struct summary){kept, mean_log, fmax(squares - sum * sum / (double)count, 0),
                            values[last] ? llround(fmin(exp(mean_log), 0x1p62)) : 0};
}

/* The most trusted basis that has enough runs on both sides, else any that is on both. */
static bool choose_memory_basis(const struct named_runs *group, enum memory_basis *chosen)
{
    size_t counts[BASIS_COUNT][SIDE_COUNT] = {0};
    size_t totals[SIDE_COUNT] = {0};
    for (const struct run *run = group->runs; run < group->runs + group->count; run++) {
        counts[run->memory_basis][run->side] += run->quality[RESOURCE_MEMORY] == FIGURE_MEASURED;
        totals[run->side] += run->quality[RESOURCE_MEMORY] == FIGURE_MEASURED;
    }
    size_t best_score = 0;
    for (enum memory_basis basis = 0; basis < BASIS_COUNT; basis++) {
        size_t a = counts[basis][SIDE_A];
        size_t b = counts[basis][SIDE_B];
        size_t score = a && b ? 2 + (a + b >= FEWEST_RUNS) : a || b;
        if (score > best_score) {
            best_score = score;
            *chosen = basis;
        }
    }
    return best_score >= 2 || !totals[SIDE_A] || !totals[SIDE_B];
}

/* Puts the side's figures in `values`, and fills in its counts. */
static void take_side(const struct named_runs *group, enum side side, int64_t *values,
                      struct difference *difference)
{
    enum resource resource = difference->resource;
    size_t count = 0;
    for (const struct run *run = group->runs; run < group->runs + group->count; run++) {
        if (run->side != side || run->is_running)
            continue;
        if (run->quality[resource] < FIGURE_KILLED) {
            difference->unusable[side] += run->figures[resource] >= 0;
        } else if (resource == RESOURCE_MEMORY && run->quality[resource] == FIGURE_MEASURED &&
                   run->memory_basis != difference->memory_basis) {
            difference->runs_of_other_bases++;
        } else {
            values[count++] = run->figures[resource];
            difference->killed[side] += run->quality[resource] == FIGURE_KILLED;
            difference->has_memory_basis |=
                resource == RESOURCE_MEMORY && run->quality[resource] == FIGURE_MEASURED;
        }
    }
    difference->runs[side] = count;
}

static int64_t resolution_of(const struct named_runs *group, enum resource resource)
{
    int64_t coarsest = resolution[resource];
    for (size_t i = 0; resource == RESOURCE_WALL && i < group->count; i++)
        coarsest = MAX(coarsest, group->runs[i].resolution_ms);
    return coarsest;
}

/* The variance is pooled, which is exact for like runs and lets one side have a single run. */
static void test_change(struct summary a, struct summary b, int64_t least_change,
                        struct difference *difference)
{
    size_t degrees_of_freedom = a.kept + b.kept - 2;
    double deviation = sqrt((a.squares + b.squares) / (double)degrees_of_freedom);
    double error = fmax(deviation, LEAST_SCATTER) * sqrt(1 / (double)a.kept + 1 / (double)b.kept);
    difference->verdict = VERDICT_SAME;
    difference->scatter = expm1(deviation);
    difference->p_value = student_t_p_value((b.mean_log - a.mean_log) / error, degrees_of_freedom);
    if (llabs(b.typical - a.typical) <= least_change)
        difference->p_value = 1;
}

static struct difference compare_resource(const struct named_runs *group, enum resource resource,
                                          int64_t *values)
{
    struct difference difference = {group->name,   resource,       VERDICT_TOO_FEW_RUNS,
                                    .change = NAN, .scatter = NAN, .p_value = NAN};
    bool is_memory = resource == RESOURCE_MEMORY;
    bool is_comparable = !is_memory || choose_memory_basis(group, &difference.memory_basis);
    take_side(group, SIDE_A, values, &difference);
    int64_t *values_b = values + difference.runs[SIDE_A];
    take_side(group, SIDE_B, values_b, &difference);
    /* Trim both sides or neither. If one keeps its outliers, the variance must include them. */
    bool trims = MIN(difference.runs[SIDE_A], difference.runs[SIDE_B]) >= 10;
    struct summary a = summarise(values, difference.runs[SIDE_A], trims);
    struct summary b = summarise(values_b, difference.runs[SIDE_B], trims);
    difference.typical[SIDE_A] = a.typical;
    difference.typical[SIDE_B] = b.typical;
    if (difference.killed[SIDE_B] && !difference.killed[SIDE_A] && a.kept) {
        difference.verdict = VERDICT_KILLED;
        difference.change = expm1(b.mean_log - a.mean_log);
    } else if (!is_comparable) {
        difference.verdict = VERDICT_SOURCES_DIFFER;
        difference.has_memory_basis = false;
    } else if (a.kept && b.kept) {
        difference.change = expm1(b.mean_log - a.mean_log);
        if (a.kept + b.kept >= FEWEST_RUNS)
            test_change(a, b, resolution_of(group, resource), &difference);
    } else if (!b.kept && !difference.unusable[SIDE_B]) {
        difference.verdict = VERDICT_ONLY_A;
    } else if (!a.kept && !difference.unusable[SIDE_A]) {
        difference.verdict = VERDICT_ONLY_B;
    }
    return difference;
}

static int compare_p_values(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Killed runs needed more than they show, so a side with many cannot be proved the lower one. */
static bool is_understated(const struct difference *difference, enum side side)
{
    return difference->killed[side] * 10 > difference->runs[side] &&
           difference->killed[side] * difference->runs[!side] >
               difference->killed[!side] * difference->runs[side];
}

static int give_verdicts(struct comparison *comparison)
{
    AUTO_FREE double *p_values = malloc((comparison->count + 1) * sizeof *p_values);
    if (!p_values)
        return -ENOMEM;
    size_t tests = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        if (!isnan(comparison->differences[i].p_value))
            p_values[tests++] = comparison->differences[i].p_value;
    }
    qsort(p_values, tests, sizeof *p_values, compare_p_values);
    double cutoff = -1;
    for (size_t i = 0; i < tests && p_values[i] <= FALSE_ALARM_RATE / (double)(tests - i); i++)
        cutoff = p_values[i];
    for (size_t i = 0; i < comparison->count; i++) {
        struct difference *difference = &comparison->differences[i];
        if (isnan(difference->p_value) || difference->p_value > cutoff)
            continue;
        bool rose = difference->change > 0;
        if (is_understated(difference, rose ? SIDE_A : SIDE_B))
            difference->verdict = VERDICT_TOO_FEW_RUNS;
        else
            difference->verdict = rose ? VERDICT_HIGHER : VERDICT_LOWER;
    }
    return 0;
}

static bool has_any_figure(const struct difference *difference)
{
    return difference->runs[SIDE_A] || difference->runs[SIDE_B] || difference->unusable[SIDE_A] ||
           difference->unusable[SIDE_B];
}

int compare_runs(const struct runs_by_name *all, struct comparison *comparison)
{
    size_t most_runs = 1;
    for (size_t i = 0; i < all->count; i++)
        most_runs = MAX(most_runs, all->groups[i].count);
    AUTO_FREE int64_t *values = malloc(most_runs * sizeof *values);
    if (!values)
        return -ENOMEM;
    for (size_t i = 0; i < all->count; i++) {
        for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
            struct difference difference = compare_resource(&all->groups[i], resource, values);
            if (!has_any_figure(&difference))
                continue;
            if (ARRAY_RESERVE(comparison->differences, comparison->capacity,
                              comparison->count + 1) < 0)
                return -ENOMEM;
            comparison->differences[comparison->count++] = difference;
        }
    }
    return give_verdicts(comparison);
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->differences);
    *comparison = (struct comparison){0};
}
