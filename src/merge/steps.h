/* The steps that a scheduler's history lists, beside each other and beside the monitors'. */
#pragma once

#include "merge/record.h"

/* An import's steps as its recording holds them. It sorts them. NULL if out of memory. */
char *steps_pack(struct part_list *steps);

/* Adds what another export says to the packed steps. Returns 1 if they changed, 0 or -ENOMEM. */
int steps_revise(char **stored, const char *incoming);

/* Adds the steps of the imports among `records` to a finished row. Returns 0 or -ENOMEM. */
int steps_take_imported(struct job_detail *detail, struct record *const *records, size_t count);

/* Orders two steps by their start, with the folded ones last. */
int steps_compare(const struct part *a, const struct part *b);
