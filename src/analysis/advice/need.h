/* How much memory, or time, the next run will need, from the figures of the runs so far. */
#pragma once

#include "analysis/runs.h"

enum {
    NEED_WINDOW = 500, /* submissions that are remembered, and runs whose scatter counts */
    NEED_FEW_RUNS = 10,
    NEED_ROUNDING_PARTS = 32,
};

/* One run in a thousand lies beyond these deviations of the logarithm, if sizes are log-normal. */
#define NEED_TAIL_DEVIATIONS 3.1
/* The most that scatter adds to the largest run, as a logarithm. */
#define NEED_WIDEST_REACH 0.45

struct need_margin {
    double share;     /* above the largest run */
    int64_t least;    /* in the resource's unit */
    int64_t steps[8]; /* to round up to, from the finest; then 0 */
};

extern const struct need_margin memory_margin, wall_margin;

/* What one run shows of its need for one resource. */
struct use {
    int64_t amount;
    float size; /* of its input, or NAN */
    uint32_t submission;
    enum figure_quality quality;
};

/* The highest lower bounds: of runs that were cut short, and of killed runs. 0 for none. */
struct need_bounds {
    int64_t at_least, killed;
};

/* One submission. */
struct need_entry {
    int64_t value; /* of its largest measured run */
    double log_value;
    struct need_bounds before; /* since the entry before this one */
    size_t runs;               /* that were measured */
    int64_t started_ms;
    int64_t busy_until_ms; /* the latest end of its runs and all before them */
};

/* Its lists are oldest first. The older half is dropped when one is full. */
struct need_history {
    const struct need_margin *margin;
    struct need_entry entries[2 * NEED_WINDOW];
    size_t count;
    double run_logs[2 * NEED_WINDOW]; /* of single runs' figures */
    size_t run_count;
    struct need_bounds latest;         /* since the last entry */
    uint32_t last_submission;          /* that of the last entry */
    int64_t started_ms, busy_until_ms; /* for the next run */
};

struct need {
    int64_t amount;         /* UNKNOWN if no run was measured or killed */
    size_t runs;            /* the measured runs that it rests on */
    bool follows_drop;      /* older, larger runs were set aside */
    double growth;          /* a share of the need for each submission, or 0 */
    int64_t killed_at;      /* the figure of the killed run that decided it, or UNKNOWN */
    bool raised_by_partial; /* an unfinished run decided it */
};

void need_begin(struct need_history *history, const struct need_margin *margin);
/* Before need_add(), where it is known when the run ran. */
void need_set_period(struct need_history *history, const struct run *run);
/* The runs of one submission must follow each other. */
void need_add(struct need_history *history, int64_t value, enum figure_quality quality,
              uint32_t submission);

/* Takes time in proportion to the window. */
struct need need_estimate(const struct need_history *history);

/* What is added for want of runs, as a share of the largest. */
double need_share_for_few(size_t runs);

/* Rounds up to a round figure, by at most a `parts`th or the finest step. */
int64_t need_round_up(const struct need_margin *margin, double amount, int parts);

/* Quick, and never above the estimate. UNKNOWN without a measured run. */
int64_t need_at_least(const struct need_history *history);
