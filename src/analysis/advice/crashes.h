/* A monitor cannot always learn a job's status, and then a crash looks like a small, quick run. */
#pragma once

#include "analysis/runs.h"

/* For qsort(). Unknown sizes come last. */
int run_compare_sizes(const void *left, const void *right);

/*
 * Turns into lower bounds the figures of runs without a status that did less than their like.
 * The runs are in the order of their sizes, and each is held against those that are no larger.
 */
void mark_likely_crashes(struct run *runs, size_t count);
