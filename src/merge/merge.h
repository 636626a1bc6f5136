/*
 * What a job's row says. It depends only on the set of its records, so the order of loading never
 * shows. Nothing in merge/ does I/O. docs/database.md gives the rules in words.
 */
#pragma once

#include "merge/record.h"

enum merge_depth {
    MERGE_ROW_AND_PARTS, /* needs only the start of each series */
    MERGE_EVERYTHING,
};

/*
 * Fills a cleared `detail` from one group, as match_records() or sort_group() left it. Returns 0 or
 * -ENOMEM. In every case the caller calls job_detail_free().
 */
int merge_records(struct record *const *records, size_t count, enum merge_depth depth,
                  struct job_detail *detail);

/* The same, with the figures of one host alone. -ENOENT if it had no monitor. */
int merge_one_node(struct record *const *records, size_t count, const char *host,
                   struct job_detail *detail);
