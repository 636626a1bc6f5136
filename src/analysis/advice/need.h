/* How much memory, or time, the next run will need, from the figures of the runs so far. */
#pragma once

#include "analysis/runs.h"

enum {
    NEED_WINDOW = 500, /* measured runs that are remembered */
    NEED_FEW_RUNS = 10,
};

struct need_margin {
    double share;     /* above the largest run */
    int64_t least;    /* in the resource's unit */
    int64_t steps[8]; /* to round up to, from the finest; then 0 */
};

/* The highest lower bounds: of runs that were cut short, and of killed runs. 0 for none. */
struct need_bounds {
    int64_t at_least, killed;
};

struct need_entry {
    int64_t value;
    double log_value;
    struct need_bounds before; /* since the entry before this one */
    bool continues_array;
};

struct need_history {
    const struct need_margin *margin;
    struct need_entry
        entries[2 * NEED_WINDOW]; /* oldest first; the older half is dropped when full */
    size_t count;
    struct need_bounds latest; /* since the last entry */
    int32_t last_array_index;
};

struct need {
    int64_t amount;         /* UNKNOWN if no run was measured or killed */
    size_t runs;            /* the measured runs that it rests on */
    bool follows_drop;      /* older, larger runs were set aside */
    double growth;          /* a share of the need for each run, or 0 */
    int64_t killed_at;      /* the figure of the killed run that decided it, or UNKNOWN */
    bool raised_by_partial; /* an unfinished run decided it */
};

void need_begin(struct need_history *history, const struct need_margin *margin);
void need_add(struct need_history *history, int64_t value, enum figure_quality quality,
              int32_t array_index);

/* Takes time in proportion to the window. */
struct need need_estimate(const struct need_history *history);

/* Quick, and never above the estimate. UNKNOWN without a measured run. */
int64_t need_at_least(const struct need_history *history);
