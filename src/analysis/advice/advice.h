/* What a job should ask for, from its past runs. */
#pragma once

#include "analysis/advice/gpus.h"

/* Figures are UNKNOWN or NAN where the runs do not tell. */
struct advice {
    size_t runs;        /* that were measured, or killed at a limit */
    struct need memory; /* on each node */
    struct need wall;
    int64_t cpus; /* on all nodes together */
    int64_t nodes;
    enum cpu_reason cpu_reason; /* why `cpus` is more than the runs kept busy */
    struct gpu_advice gpus;
    bool uses_select;
    const char *memory_warning; /* or NULL */

    /* What the latest run asked for. */
    int64_t asked_memory_bytes;
    double asked_cpus;

    /* The share of past runs that fitted the advice made from the runs before them. */
    double fitted;
    /* What the runs that fit this advice would have saved with it. Negative if it asks for more. */
    double saved_gib_hours;
    double saved_core_hours;

    enum memory_basis memory_basis;
    size_t runs_of_other_bases; /* whose memory figures were set aside */
    size_t runs_on_other_node_counts;
    int64_t other_basis_peak_bytes; /* the highest of those among the latest runs */
    bool misses_nodes, lacks_state, lacks_step_totals, frees_lazily; /* in any run */
};

/* `runs` are one name's, oldest first. Takes linear time. */
struct advice advise(const struct run *runs, size_t count);

/* What a person should know about this advice, in sentences; "" if there is nothing. */
void advice_remarks(const struct advice *advice, char *text, size_t size);
