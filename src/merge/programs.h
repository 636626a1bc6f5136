/* Makes a row's programs add up to the row. */
#pragma once

#include "model/job_detail.h"

/* Before two monitors' details of one node are combined: only the higher peak's shares stay. */
void programs_keep_higher_peak(struct job_detail *a, struct job_detail *b);

/* Puts what no program accounts for into (other), on each node. Returns 0 or -ENOMEM. */
int programs_add_other(struct job_detail *detail);
