/* The memory to ask for first, where a job that is killed is tried again with the full advice. */
#pragma once

#include "analysis/advice/scale.h"

struct first_try {
    double share;   /* of the full advice; 1 where asking for less gains nothing */
    size_t retried; /* the past runs that needed more */
};

/*
 * Each list has a use for each run, oldest first. The full advice is `formula` for a run that has a
 * size, if there is a formula, and else `need`. Returns 0 or -ENOMEM.
 */
int first_try_choose(const struct use *memory, const struct use *wall, size_t count,
                     const struct need *need, const struct formula *formula,
                     struct first_try *first_try);
