/* Whose memory figures advice rests on. Each source has a definition of its own. */
#pragma once

#include "analysis/runs.h"

struct basis_choice {
    enum memory_basis chosen;
    size_t runs_of_others;    /* whose measurements were set aside */
    int64_t other_peak_bytes; /* the highest of those among the latest runs */
};

/* Only the runs on this many nodes count. */
struct basis_choice basis_choose(const struct run *runs, size_t count, int64_t nodes);

bool basis_measured_any(const struct basis_choice *choice, const struct run *runs, size_t count);

/* What a run's memory is worth. `is_beside_basis`: the basis measured a run of its submission. */
enum figure_quality basis_quality(const struct basis_choice *choice, const struct run *run,
                                  bool is_beside_basis);
