/* Two monitors' measurements into one, by each column's rule. */
#pragma once

#include "model/job_detail.h"

/*
 * Adds the figures, series, parts and texts of `other` to `detail`. Both count their offsets from
 * the same moment. It leaves `other` empty, and returns 0 or -ENOMEM.
 */
int combine_details(struct job_detail *detail, struct job_detail *other, enum relation relation);

/* Adds a part, or merges it into the one of the same kind, name and host. Takes its series over. */
int combine_part(struct part_list *parts, struct part *part, enum relation relation);

/* Moves all that counts from the job's start later, by 0 or more. */
void delay_detail(struct job_detail *detail, int64_t delay_ms);
