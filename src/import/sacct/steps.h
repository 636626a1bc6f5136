/* The steps of one attempt, kept small and few until they become its parts. */
#pragma once

#include "import/sacct/row.h"
#include "model/part.h"

enum {
    /* Besides the one that the rest are folded into. */
    SACCT_NAMED_STEPS = SMALLER_TO_FUZZ(31, 3)
};

/* Zeroed, it is empty. */
struct sacct_steps {
    struct sacct_step *items;
    uint32_t count;
    uint32_t bytes; /* about what it takes on the heap */
};

/*
 * Adds a step's line. `job` is its job's line, or NULL if that is still to come. A duplicate has
 * been added before, as in exports that overlap. Returns 0 or -ENOMEM.
 */
int sacct_steps_add(struct sacct_steps *steps, const struct sacct_row *row,
                    const struct sacct_row *job, bool is_duplicate);

/* Leaves `from` empty. Returns 0 or -ENOMEM. */
int sacct_steps_move(struct sacct_steps *steps, struct sacct_steps *from);

/* Appends them as parts of `job`. Returns 0 or -ENOMEM. */
int sacct_steps_make_parts(const struct sacct_steps *steps, const struct job *job,
                           struct part_list *parts);

void sacct_steps_free(struct sacct_steps *steps);
