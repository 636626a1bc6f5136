/* The estimate behind advice. docs/advice.md has the method; tests measure its constants. */
#include "analysis/advice/need.h"

#include <string.h>

enum {
    SHORTEST_DROP = 8, /* submissions that a drop must last */
    GROWTH_AHEAD = 10, /* submissions of a job that grows */
    SIZE_BINS = 64,
};

static const double BIN_WIDTH = 0.04; /* of the logarithm */

/* Room for page tables, the kernel's other memory, and the cache of the program's own files. */
const struct need_margin memory_margin = {
    0.10, 16 * MIB, {MIB, 4 * MIB, 16 * MIB, 64 * MIB, 256 * MIB, GIB}};
const struct need_margin wall_margin = {
    0.15, 10 * SECOND_MS, {SECOND_MS, 10 * SECOND_MS, MINUTE_MS, 5 * MINUTE_MS, HOUR_MS}};

void need_begin(struct need_history *history, const struct need_margin *margin)
{
    history->margin = margin;
    history->count = history->run_count = 0;
    history->latest = (struct need_bounds){0};
    history->last_submission = 0;
    history->started_ms = history->busy_until_ms = 0;
}

void need_set_period(struct need_history *history, const struct run *run)
{
    if (!is_known(run->started_ms) || run->quality[RESOURCE_WALL] != FIGURE_MEASURED)
        return;
    history->started_ms = run->started_ms;
    history->busy_until_ms =
        MAX(history->busy_until_ms, add_known(run->started_ms, run->figures[RESOURCE_WALL]));
}

static void begin_entry(struct need_history *history, uint32_t submission)
{
    if (history->count == ARRAY_LENGTH(history->entries)) {
        memcpy(history->entries, history->entries + NEED_WINDOW, sizeof history->entries / 2);
        history->count = NEED_WINDOW;
    }
    history->entries[history->count++] = (struct need_entry){.before = history->latest};
    history->latest = (struct need_bounds){0};
    history->last_submission = submission;
}

void need_add(struct need_history *history, int64_t value, enum figure_quality quality,
              uint32_t submission)
{
    bool has_entry = submission && submission == history->last_submission;
    struct need_bounds *bounds =
        has_entry ? &history->entries[history->count - 1].before : &history->latest;
    if (quality == FIGURE_AT_LEAST)
        bounds->at_least = MAX(bounds->at_least, value);
    else if (quality == FIGURE_KILLED)
        bounds->killed = MAX(bounds->killed, value);
    if (quality != FIGURE_MEASURED)
        return;
    if (!has_entry)
        begin_entry(history, submission);
    double log_value = log((double)MAX(value, 1));
    struct need_entry *entry = &history->entries[history->count - 1];
    entry->value = MAX(entry->value, value);
    entry->log_value = MAX(entry->log_value, log_value);
    entry->runs++;
    entry->started_ms = history->started_ms;
    entry->busy_until_ms = history->busy_until_ms;
    if (history->run_count == ARRAY_LENGTH(history->run_logs)) {
        memcpy(history->run_logs, history->run_logs + NEED_WINDOW, sizeof history->run_logs / 2);
        history->run_count = NEED_WINDOW;
    }
    history->run_logs[history->run_count++] = log_value;
}

static double with_margin(const struct need_margin *margin, double value)
{
    return value + fmax(value * margin->share, (double)margin->least);
}

int64_t need_at_least(const struct need_history *history)
{
    int64_t largest = UNKNOWN;
    for (size_t i = history->count - MIN(history->count, SHORTEST_DROP); i < history->count; i++)
        largest = MAX(largest, history->entries[i].value);
    return is_known(largest) ? (int64_t)fmin(with_margin(history->margin, (double)largest), 0x1p61)
                             : UNKNOWN;
}

static size_t runs_in(const struct need_entry *entries, size_t count)
{
    size_t runs = 0;
    for (size_t i = 0; i < count; i++)
        runs += entries[i].runs;
    return runs;
}

/*
 * The chance that a shuffle leaves all submissions above `log_level` among the first `older`. One
 * of many runs is the likelier to hold a large run.
 */
static double chance_all_older(const struct need_entry *entries, size_t older, size_t older_runs,
                               size_t recent_runs, double log_level)
{
    double chance = 1;
    for (size_t i = 0; i < older; i++) {
        if (entries[i].log_value > log_level) {
            chance *= (double)older_runs / (double)(older_runs + recent_runs);
            older_runs -= entries[i].runs;
        }
    }
    return chance;
}

/*
 * Jobs that run side by side, as from a loop around sbatch, may be sorted by size. And an afternoon
 * of small trials says nothing about a job that runs once a day.
 */
static bool has_lasted(const struct need_entry *entries, size_t count, size_t older)
{
    const struct need_entry *last_large = &entries[older - 1];
    int64_t gaps = (int64_t)MIN(older - 1, SHORTEST_DROP);
    int64_t gap_ms = gaps ? (last_large->started_ms - last_large[-gaps].started_ms) / gaps : 0;
    return entries[count - SHORTEST_DROP].started_ms >= last_large->busy_until_ms &&
           entries[count - 1].started_ms - entries[older].started_ms >= gap_ms;
}

/*
 * How many submissions came before a lasting drop, or 0. A job with two sizes also has streaks of
 * small runs, so a streak counts only if chance cannot explain it.
 */
static size_t entries_before_drop(const struct need_entry *entries, size_t count)
{
    double best_chance = 1e-5;
    size_t best_older = 0;
    size_t all_runs = runs_in(entries, count);
    size_t recent_runs = 0;
    double recent_log = -INFINITY;
    double tried_log = -INFINITY;
    for (size_t older = count - 1; older > 0; older--) {
        recent_log = MAX(recent_log, entries[older].log_value);
        recent_runs += entries[older].runs;
        double next_log = entries[older - 1].log_value;
        if (count - older < SHORTEST_DROP || next_log <= recent_log || next_log < tried_log + 0.1)
            continue;
        if (!has_lasted(entries, count, older))
            continue;
        tried_log = next_log;
        double chance =
            chance_all_older(entries, older, all_runs - recent_runs, recent_runs, recent_log + 0.1);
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
static double reach_of_scatter(const struct need_history *history, size_t runs, double largest_log)
{
    struct moments bins[SIZE_BINS] = {0};
    for (size_t i = history->run_count - MIN(runs, NEED_WINDOW); i < history->run_count; i++) {
        double depth = largest_log - history->run_logs[i];
        if (depth < BIN_WIDTH * SIZE_BINS)
            moments_add(&bins[MIN((size_t)(depth / BIN_WIDTH), SIZE_BINS - 1)], depth);
    }
    /* The largest may be older than these runs. */
    bins[0].count = fmax(bins[0].count, 1);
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
    double reach = NEED_TAIL_DEVIATIONS * deviation_of(cluster) - cluster.sum / cluster.count;
    /* Runs that crowd just below the largest have a ceiling there, however wide their scatter. */
    double crowding = mean_depth_of_top(bins, fmin(fmax(cluster.count / 4, 8), cluster.count));
    return fmin(fmin(reach, 2.5 * crowding), NEED_WIDEST_REACH);
}

/*
 * Splits the latest entries into four blocks. Growth must exceed the noise and show from each block
 * to the next, which rules out a single step up. Returns the rise of the logarithm for each, or 0.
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
    *ahead_log = means[3] + rate * ((double)(block - 1) / 2 + GROWTH_AHEAD) + noise;
    return rate;
}

double need_share_for_few(size_t runs)
{
    return runs < NEED_FEW_RUNS ? 0.7 * (1 / sqrt((double)runs) - 1 / sqrt(NEED_FEW_RUNS)) : 0;
}

static double need_of_measured(const struct need_history *history, const struct need_entry *entries,
                               size_t count, int64_t largest_value, struct need *need)
{
    const struct need_margin *margin = history->margin;
    const struct need_entry *largest = entries;
    while (largest->value != largest_value)
        largest++;
    double size = (double)largest->value;
    double amount = with_margin(margin, size);
    double ahead_log = 0;
    double rate = find_growth(entries, count, &ahead_log);
    if (rate > 0 && ahead_log > largest->log_value) {
        need->growth = expm1(rate);
        amount = with_margin(margin, fmin(exp(ahead_log), size * fmax(2, exp(2 * rate))));
    } else {
        amount =
            fmax(amount, size * exp(reach_of_scatter(history, need->runs, largest->log_value)));
    }
    return amount + size * need_share_for_few(need->runs);
}

int64_t need_round_up(const struct need_margin *margin, double amount, int parts)
{
    int64_t whole = (int64_t)ceil(fmin(amount, 0x1p61));
    const int64_t *step = margin->steps;
    while (step[1] && step[1] <= whole / parts)
        step++;
    return (whole + *step - 1) / *step * *step;
}

struct need need_estimate(const struct need_history *history)
{
    size_t count = MIN(history->count, NEED_WINDOW);
    const struct need_entry *entries = history->entries + history->count - count;
    size_t dropped = count ? entries_before_drop(entries, count) : 0;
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
    struct need need = {UNKNOWN, runs_in(entries, count), dropped > 0, .killed_at = UNKNOWN};
    if (!count && !bounds.killed)
        return need;

    double amount = count ? need_of_measured(history, entries, count, largest, &need) : 0;
    /* Add less if a later run got past the kill: it has shown what such runs need. */
    double factor = !count ? 2 : largest_since_kill > bounds.killed ? 1.25 : 1.5;
    double past_kill =
        fmax((double)bounds.killed * factor, with_margin(history->margin, (double)bounds.killed));
    double past_partial = with_margin(history->margin, (double)bounds.at_least);
    if (bounds.killed && past_kill > fmax(amount, past_partial))
        need.killed_at = bounds.killed;
    else
        need.raised_by_partial = past_partial > amount;
    need.amount = need_round_up(history->margin, fmax(amount, fmax(past_kill, past_partial)),
                                NEED_ROUNDING_PARTS);
    return need;
}
