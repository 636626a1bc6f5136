/* The estimate behind advice. docs/advice.md has the method; tests measure its constants. */
#include "analysis/advice/need.h"

#include <string.h>

enum {
    SHORTEST_DROP_RUNS = 8, /* runs that a drop must last */
    RUNS_AHEAD = 10,        /* of a job that grows */
    SIZE_BINS = 64,
};

static const double BIN_WIDTH = 0.04;      /* of the logarithm */
static const double TAIL_DEVIATIONS = 3.1; /* one run in a thousand, if sizes are log-normal */

void need_begin(struct need_history *history, const struct need_margin *margin)
{
    history->margin = margin;
    history->count = 0;
    history->latest = (struct need_bounds){0};
    history->last_array_index = -1;
}

void need_add(struct need_history *history, int64_t value, enum figure_quality quality,
              int32_t array_index)
{
    if (quality == FIGURE_AT_LEAST)
        history->latest.at_least = MAX(history->latest.at_least, value);
    else if (quality == FIGURE_KILLED)
        history->latest.killed = MAX(history->latest.killed, value);
    if (quality != FIGURE_MEASURED)
        return;
    if (history->count == ARRAY_LENGTH(history->entries)) {
        memcpy(history->entries, history->entries + NEED_WINDOW, sizeof history->entries / 2);
        history->count = NEED_WINDOW;
    }
    history->entries[history->count++] = (struct need_entry){
        value, log((double)MAX(value, 1)), history->latest,
        history->last_array_index >= 0 && array_index > history->last_array_index};
    history->latest = (struct need_bounds){0};
    history->last_array_index = array_index;
}

static double with_margin(const struct need_margin *margin, double value)
{
    return value + fmax(value * margin->share, (double)margin->least);
}

int64_t need_at_least(const struct need_history *history)
{
    int64_t largest = UNKNOWN;
    for (size_t i = history->count - MIN(history->count, SHORTEST_DROP_RUNS); i < history->count;
         i++)
        largest = MAX(largest, history->entries[i].value);
    return is_known(largest) ? (int64_t)fmin(with_margin(history->margin, (double)largest), 0x1p61)
                             : UNKNOWN;
}

/* The chance that a shuffle leaves all runs above `log_level` among the first `older`. */
static double chance_all_older(const struct need_entry *entries, size_t count, size_t older,
                               double log_level)
{
    double chance = 1;
    size_t placed = 0;
    for (size_t i = 0; i < older; i++) {
        if (entries[i].log_value > log_level) {
            chance *= (double)(older - placed) / (double)(count - placed);
            placed++;
        }
    }
    return chance;
}

/*
 * How many runs came before a lasting drop, or 0. A job with two sizes also has streaks of small
 * runs, so a streak counts only if chance cannot explain it. A drop inside an array never counts,
 * since its tasks may be ordered by size.
 */
static size_t runs_before_drop(const struct need_entry *entries, size_t count)
{
    double best_chance = 1e-5;
    size_t best_older = 0;
    double recent_log = -INFINITY;
    double tried_log = -INFINITY;
    for (size_t older = count - 1; older > 0; older--) {
        recent_log = fmax(recent_log, entries[older].log_value);
        double next_log = entries[older - 1].log_value;
        if (count - older < SHORTEST_DROP_RUNS || entries[older].continues_array ||
            next_log <= recent_log || next_log < tried_log + 0.1)
            continue;
        tried_log = next_log;
        double chance = chance_all_older(entries, count, older, recent_log + 0.1);
        if (chance < best_chance) {
            best_chance = chance;
            best_older = older;
        }
    }
    return best_older;
}

struct moments {
    double count, sum, squares;
};

static void moments_add(struct moments *moments, double value)
{
    moments->count++;
    moments->sum += value;
    moments->squares += value * value;
}

static double deviation_of(struct moments moments)
{
    if (moments.count < 2)
        return 0;
    return sqrt(fmax(moments.squares - moments.sum * moments.sum / moments.count, 0) /
                (moments.count - 1));
}

/* How far the largest `wanted` runs lie below the very largest, on average. */
static double mean_depth_of_top(const struct moments bins[SIZE_BINS], double wanted)
{
    double sum = 0;
    double left = wanted;
    for (const struct moments *bin = bins; bin < bins + SIZE_BINS && left > 0; bin++) {
        if (bin->count > 0)
            sum += bin->sum * fmin(left / bin->count, 1);
        left -= bin->count;
    }
    return sum / wanted;
}

/*
 * How far above the largest run the scatter reaches, as a logarithm. Only the topmost cluster of
 * sizes counts: the distance between small runs and large ones is not scatter.
 */
static double reach_of_scatter(const struct need_entry *entries, size_t count, double largest_log)
{
    struct moments bins[SIZE_BINS] = {0};
    for (size_t i = 0; i < count; i++) {
        double depth = largest_log - entries[i].log_value;
        if (depth < BIN_WIDTH * SIZE_BINS)
            moments_add(&bins[MIN((size_t)(depth / BIN_WIDTH), SIZE_BINS - 1)], depth);
    }
    struct moments cluster = {0};
    double last_depth = 0;
    for (const struct moments *bin = bins; bin < bins + SIZE_BINS; bin++) {
        if (bin->count == 0)
            continue;
        double gap = bin->sum / bin->count - last_depth;
        if (gap > (cluster.count >= 5 ? fmax(0.14, 3 * deviation_of(cluster)) : 0.6))
            break;
        last_depth += gap;
        cluster = (struct moments){cluster.count + bin->count, cluster.sum + bin->sum,
                                   cluster.squares + bin->squares};
    }
    double reach = TAIL_DEVIATIONS * deviation_of(cluster) - cluster.sum / cluster.count;
    /* Runs that crowd just below the largest have a ceiling there, however wide their scatter. */
    double crowding = mean_depth_of_top(bins, fmin(fmax(cluster.count / 4, 8), cluster.count));
    return fmin(fmin(reach, 2.5 * crowding), 0.45);
}

/*
 * Splits the latest runs into four blocks. Growth must exceed the noise and show from each block to
 * the next, which rules out a single step up. Returns the rise of the logarithm per run, or 0.
 */
static double find_growth(const struct need_entry *entries, size_t count, double *ahead_log)
{
    size_t block = MIN(count / 4, 6);
    if (!block)
        return 0;
    entries += count - 4 * block;
    double means[4] = {0};
    struct moments changes = {0};
    for (size_t i = 0; i < 4 * block; i++) {
        means[i / block] += entries[i].log_value / (double)block;
        if (i > 0)
            moments_add(&changes, entries[i].log_value - entries[i - 1].log_value);
    }
    double rise = means[3] - means[0];
    double noise = deviation_of(changes) / M_SQRT2;
    if (rise < 0.01 || rise < 4.5 * noise * sqrt(2 / (double)block))
        return 0;
    for (size_t i = 1; i < 4; i++) {
        if (means[i] - means[i - 1] < rise / 9)
            return 0;
    }
    double rate = (means[3] - means[1]) / (2 * (double)block);
    *ahead_log = means[3] + rate * ((double)(block - 1) / 2 + RUNS_AHEAD) + noise;
    return rate;
}

static double need_of_measured(const struct need_margin *margin, const struct need_entry *entries,
                               size_t count, struct need *need)
{
    const struct need_entry *largest = entries;
    for (size_t i = 1; i < count; i++)
        largest = entries[i].value > largest->value ? &entries[i] : largest;
    double size = (double)largest->value;
    double amount = with_margin(margin, size);
    double ahead_log = 0;
    double rate = find_growth(entries, count, &ahead_log);
    if (rate > 0 && ahead_log > largest->log_value) {
        need->growth = expm1(rate);
        amount = with_margin(margin, fmin(exp(ahead_log), size * fmax(2, exp(2 * rate))));
    } else {
        amount = fmax(amount, size * exp(reach_of_scatter(entries, count, largest->log_value)));
    }
    if (count < NEED_FEW_RUNS)
        amount += size * 0.7 * (1 / sqrt((double)count) - 1 / sqrt(NEED_FEW_RUNS));
    return amount;
}

/* Rounds up to a round figure, by at most 1/32 or the finest step. */
static int64_t round_up(const struct need_margin *margin, double amount)
{
    int64_t whole = (int64_t)ceil(fmin(amount, 0x1p61));
    const int64_t *step = margin->steps;
    while (step[1] && step[1] <= whole / 32)
        step++;
    return (whole + *step - 1) / *step * *step;
}

struct need need_estimate(const struct need_history *history)
{
    size_t count = MIN(history->count, NEED_WINDOW);
    const struct need_entry *entries = history->entries + history->count - count;
    size_t dropped = count ? runs_before_drop(entries, count) : 0;
    entries += dropped;
    count -= dropped;

    struct need_bounds bounds = history->latest;
    int64_t largest_since_kill = 0;
    int64_t largest = 0;
    for (size_t i = count; i-- > 0;) {
        largest = MAX(largest, entries[i].value);
        bounds.at_least = MAX(bounds.at_least, entries[i].before.at_least);
        if (entries[i].before.killed > bounds.killed) {
            bounds.killed = entries[i].before.killed;
            largest_since_kill = largest;
        }
    }
    struct need need = {UNKNOWN, count, dropped > 0, .killed_at = UNKNOWN};
    if (!count && !bounds.killed)
        return need;

    double amount = count ? need_of_measured(history->margin, entries, count, &need) : 0;
    /* Add less if a later run got past the kill: it has shown what such runs need. */
    double factor = !count ? 2 : largest_since_kill > bounds.killed ? 1.25 : 1.5;
    double past_kill =
        fmax((double)bounds.killed * factor, with_margin(history->margin, (double)bounds.killed));
    double past_partial = with_margin(history->margin, (double)bounds.at_least);
    if (bounds.killed && past_kill > fmax(amount, past_partial))
        need.killed_at = bounds.killed;
    else
        need.raised_by_partial = past_partial > amount;
    need.amount = round_up(history->margin, fmax(amount, fmax(past_kill, past_partial)));
    return need;
}
