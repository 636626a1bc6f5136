/* The first try that would have cost past runs least, in memory times time. */
#include "analysis/advice/first_try.h"

enum {
    FEWEST_RUNS = 3,
    NEIGHBOURS = 4, /* whose spacing shows how far above a peak the next run's may lie */
};

static const double LEAST_MARGIN = 0.02;
/* A limit must leave room for the kernel's own memory, and for a shell and a wrapper to start. */
static const double LEAST_MARGIN_BYTES = 4 * MIB;
static const double LEAST_BYTES = 32 * MIB;
/* A retry also costs a wait in the queue. It is priced at half a run, plus a GiB for a minute. */
static const double RETRY_RUNS = 0.5;
static const double RETRY_BYTE_MS = (double)GIB * MINUTE_MS;

struct past_try {
    double share; /* its need over the full advice */
    double full_bytes;
    double full_cost; /* of a try with the full advice, in byte-milliseconds */
    double cost_from; /* the sum of that for this and all larger tries */
    bool is_measured; /* else it needed at least this */
};

static int compare_shares(const void *left, const void *right)
{
    double a = ((const struct past_try *)left)->share;
    double b = ((const struct past_try *)right)->share;
    return (a > b) - (a < b);
}

/* Takes the runs that the advice rests on, and returns their number. */
static size_t take_tries(const struct use *memory, const struct use *wall, size_t count,
                         const struct need *need, const struct formula *formula,
                         struct past_try *tries)
{
    size_t taken = 0;
    size_t measured = 0;
    for (size_t i = count; i-- > 0;) {
        bool is_measured = memory[i].quality == FIGURE_MEASURED;
        if ((measured += is_measured) > need->runs)
            break;
        if (memory[i].quality == FIGURE_NONE)
            continue;
        double full_bytes = (double)amount_at(formula, memory[i].size, need->amount);
        double wall_ms = wall[i].quality == FIGURE_NONE ? HOUR_MS : (double)wall[i].amount + 1;
        /* A killed run needed more than its limit, and by how much is a guess. */
        double bytes = (double)memory[i].amount * (memory[i].quality == FIGURE_KILLED ? 1.25 : 1);
        tries[taken++] = (struct past_try){bytes / full_bytes, full_bytes, full_bytes * wall_ms,
                                           .is_measured = is_measured};
    }
    return taken;
}

/*
 * Where peaks lie far apart, the next may lie as far above, so the margin is three such gaps. A few
 * runs may lie close together by chance.
 */
static double with_margin(const struct past_try *try, const double *lower_shares, size_t lower,
                          size_t runs)
{
    size_t gaps = MIN(lower, NEIGHBOURS);
    double gap =
        gaps ? log(try->share / lower_shares[(lower - gaps) % NEIGHBOURS]) / (double)gaps : 0;
    double margin = try->share * (LEAST_MARGIN + fmax(3 * fmin(gap, 0.1), 0.25 / (double)runs));
    return fmax(try->share + fmax(margin, LEAST_MARGIN_BYTES / try->full_bytes),
                LEAST_BYTES / try->full_bytes);
}

static size_t count_fitting(const struct past_try *tries, size_t count, double share)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (tries[middle].share <= share)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A try that is killed is paid for in full. A lower bound adds to the kills, but not to the gains.
 */
static struct first_try cheapest(struct past_try *tries, size_t count, size_t measured)
{
    double full_cost = 0;
    double cost_from = 0;
    for (size_t i = count; i-- > 0;) {
        full_cost += tries[i].is_measured ? tries[i].full_cost : 0;
        tries[i].cost_from = cost_from += tries[i].full_cost;
    }
    double retry_cost = RETRY_RUNS * full_cost / (double)measured + RETRY_BYTE_MS;
    struct first_try best = {1, 0};
    double least_cost = full_cost;
    double lower_shares[NEIGHBOURS] = {0};
    size_t lower = 0;
    for (const struct past_try *try = tries; try < tries + count; try++) {
        if (!try->is_measured)
            continue;
        double share = with_margin(try, lower_shares, lower, measured);
        lower_shares[lower++ % NEIGHBOURS] = try->share;
        size_t killed = count - count_fitting(tries, count, share);
        double cost = share * full_cost + (killed ? tries[count - killed].cost_from : 0) +
                      (double)killed * retry_cost;
        if (cost < least_cost) {
            least_cost = cost;
            best = (struct first_try){share, killed};
        }
    }
    return best;
}

int first_try_choose(const struct use *memory, const struct use *wall, size_t count,
                     const struct need *need, const struct formula *formula,
                     struct first_try *first_try)
{
    *first_try = (struct first_try){1, 0};
    /* The past peaks of a job that grows are all too low. */
    if (need->runs < FEWEST_RUNS || (need->growth > 0 && formula->factor == 0))
        return 0;
    AUTO_FREE struct past_try *tries = calloc(count, sizeof *tries);
    if (!tries)
        return -ENOMEM;
    size_t taken = take_tries(memory, wall, count, need, formula, tries);
    qsort(tries, taken, sizeof *tries, compare_shares);
    *first_try = cheapest(tries, taken, need->runs);
    return 0;
}
