/* Two sets of runs side by side, name by name. */
#pragma once

#include "analysis/runs.h"

enum side {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT,
};

enum verdict {
    VERDICT_SAME, /* within the runs' scatter */
    VERDICT_HIGHER,
    VERDICT_LOWER,
    VERDICT_KILLED, /* runs of B were killed for want of this, and none of A */
    VERDICT_TOO_FEW_RUNS,
    VERDICT_SOURCES_DIFFER, /* the two sides' memory figures count different things */
    VERDICT_ONLY_A,
    VERDICT_ONLY_B,
    VERDICT_COUNT,
};

extern const char *const verdict_names[VERDICT_COUNT];

/* One resource of one name. Figures are UNKNOWN or NAN where the runs do not tell. */
struct difference {
    const char *name;
    enum resource resource;
    enum verdict verdict;
    size_t runs[SIDE_COUNT];
    size_t unusable[SIDE_COUNT]; /* runs that failed, or that were not seen whole */
    size_t killed[SIDE_COUNT];   /* among `runs`, those that count as the limit they died at */
    int64_t typical[SIDE_COUNT]; /* a geometric mean */
    double change;               /* from A to B: 0.2 is a fifth more */
    double scatter;              /* of single runs, as a share */
    double p_value;              /* the chance of so large a change between like runs */
    bool has_memory_basis;       /* measurements of this basis were used */
    enum memory_basis memory_basis;
    size_t runs_of_other_bases; /* whose memory figures were set aside */
};

/* Zeroed, it is empty. */
struct comparison {
    struct difference *differences;
    size_t count, capacity;
};

/*
 * `all` is finished, and each run has its side. Verdicts allow for the number of differences, so
 * that many names raise no more false alarms than one. Returns 0 or -ENOMEM. The result points
 * into `all`.
 */
int compare_runs(const struct runs_by_name *all, struct comparison *comparison);
void comparison_free(struct comparison *comparison);

static inline bool difference_is_judged(const struct difference *difference)
{
    return difference->verdict <= VERDICT_KILLED;
}

/* `allowed` is a share, such as 0.1. How much more a killed run needed is unknown. */
static inline bool difference_is_regression(const struct difference *difference, double allowed)
{
    return difference->verdict == VERDICT_KILLED ||
           (difference->verdict == VERDICT_HIGHER && difference->change > allowed);
}
