/* Which jobs most deserve the room that a series takes in the page. */
#pragma once

#include "base/number.h"

struct series_candidate {
    int64_t row_id;
    size_t index; /* among the page's jobs, the latest of which is 0 */
    uint64_t name_hash;
    bool has_failed;
    double unused_core_hours, unused_gib_hours;
    int64_t max_rss_bytes;
    size_t turn; /* set by html_rank_candidates() */
};

/*
 * Sorts the most wanted first. Several rankings take turns, most of them with one job of each
 * name, so that neither one name nor one kind of trouble takes all the room. Returns 0 or -ENOMEM.
 */
int html_rank_candidates(struct series_candidate *candidates, size_t count);
