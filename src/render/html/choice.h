/* Chooses the jobs whose series go into the page, since there is not room for all. */
#pragma once

#include "base/number.h"

struct series_candidate {
    int64_t row_id;
    size_t index; /* among the page's jobs, the latest of which is 0 */
    uint64_t family_hash;
    bool has_failed;
    double unused_core_hours, unused_gib_hours;
    int64_t max_rss_bytes;
    size_t rank; /* set by html_rank_candidates() */
};

/*
 * Sorts the most useful first. It interleaves several rankings, most of them with one job of each
 * family, so that no family and no kind of problem takes all the room. Returns 0 or -ENOMEM.
 */
int html_rank_candidates(struct series_candidate *candidates, size_t count);
