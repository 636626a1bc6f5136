/* What a job should ask for, from its past runs. */
#pragma once

#include "analysis/advice/basis.h"
#include "analysis/advice/first_try.h"
#include "analysis/advice/gpus.h"

/* What one piece of advice is for: one user's runs of one family, or of one value of another key.
 */
struct subject {
    const char *name;
    const char *user;       /* or "" */
    const struct run *runs; /* oldest submission first, and at least one */
    size_t count;
    const struct request_terms *terms; /* by the runs' numbers */
    size_t runs_without_user;          /* among them, taken for this user's */
    bool shares_name;                  /* with another user's subject */
};

/* Zeroed, they ask for plain advice. */
struct advice_options {
    bool with_retries;
    const char *scale_tag; /* whose number is the size of a run's input, or NULL */
    double size;           /* with that, the size to advise for, or NAN */
};

/* Figures are UNKNOWN or NAN where the runs do not tell. */
struct advice {
    const struct advice_options *options;
    size_t runs; /* that finished, or were killed at a limit */
    size_t kills, submissions;
    struct need memory; /* on each node */
    struct need wall;
    int64_t cpus; /* on all nodes together */
    int64_t nodes;
    enum cpu_reason cpu_reason; /* why `cpus` is more than the runs kept busy */
    struct gpu_advice gpus;
    struct request_terms terms;

    struct scaling memory_scaling, wall_scaling;
    struct first_try first_try;
    int64_t first_memory_bytes;
    struct formula first_memory_formula;

    /* What the latest run asked for. */
    int64_t asked_memory_bytes;
    double asked_cpus;

    /* The share of past runs that fitted the advice made from the submissions before theirs. */
    double fitted;
    /* What the runs that fit this advice would have saved with it. Negative if it asks for more. */
    double saved_gib_hours;
    double saved_core_hours;

    struct basis_choice basis;
    size_t runs_on_other_node_counts, runs_without_user, runs_without_size;
    size_t likely_crashes, runs_showing_only_shell;
    /* In any run. */
    bool has_status, misses_nodes, lacks_state, lacks_step_totals, guesses_engine_time,
        frees_lazily;
    bool is_of_trees;
};

/* Returns 0 or -ENOMEM. Apart from sorting, it takes linear time. `options` must outlast `advice`.
 */
int advise(const struct subject *subject, const struct advice_options *options,
           struct advice *advice);

/* The advice for directives_print(). It points into all three. */
struct resource_request advice_request(const struct subject *subject, const struct advice *advice,
                                       const char *remarks);

enum {
    ADVICE_REMARKS_SIZE = 2048
};

/* What a person should know about this advice, in sentences; "" if there is nothing. */
void advice_remarks(const struct advice *advice, char *text, size_t size);
