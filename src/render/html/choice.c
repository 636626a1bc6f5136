/* The rankings that are interleaved to choose series. */
#include "render/html/choice.h"

#include <errno.h>
#include <math.h>

/* The highest score comes first, and the latest among equals. NAN is not ranked. */
typedef double score_function(const struct series_candidate *candidate);

static double by_failure(const struct series_candidate *candidate)
{
    return candidate->has_failed ? 0 : NAN;
}

static double by_idle_cpus(const struct series_candidate *candidate)
{
    return candidate->unused_core_hours > 0 ? candidate->unused_core_hours : NAN;
}

static double by_idle_memory(const struct series_candidate *candidate)
{
    return candidate->unused_gib_hours > 0 ? candidate->unused_gib_hours : NAN;
}

static double by_peak(const struct series_candidate *candidate)
{
    return is_known(candidate->max_rss_bytes) ? (double)candidate->max_rss_bytes : NAN;
}

static double by_recency(const struct series_candidate *candidate)
{
    (void)candidate;
    return 0;
}

static const struct ranking {
    score_function *score;
    bool is_one_per_family;
} rankings[] = {
    {by_failure, true},    {by_idle_cpus, true},    {by_idle_memory, true},
    {by_recency, true},    {by_peak, true},         {by_failure, false},
    {by_idle_cpus, false}, {by_idle_memory, false}, {by_recency, false},
};

struct entry {
    struct series_candidate *candidate;
    double score;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_scores(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = COMPARE(b->score, a->score);
    return order ? order : COMPARE(a->candidate->index, b->candidate->index);
}

static int compare_families_then_scores(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = COMPARE(a->candidate->family_hash, b->candidate->family_hash);
    return order ? order : compare_scores(left, right);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct series_candidate *a = left;
    const struct series_candidate *b = right;
    return COMPARE(a->rank, b->rank);
}

static size_t keep_best_of_each_family(struct entry *entries, size_t count)
{
    qsort(entries, count, sizeof *entries, compare_families_then_scores);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kept || entries[kept - 1].candidate->family_hash != entries[i].candidate->family_hash)
            entries[kept++] = entries[i];
    }
    return kept;
}

static void apply_ranking(size_t which, struct series_candidate *candidates, size_t count,
                          struct entry *entries)
{
    size_t ranked = 0;
    for (size_t i = 0; i < count; i++) {
        entries[ranked] = (struct entry){&candidates[i], rankings[which].score(&candidates[i])};
        ranked += !isnan(entries[ranked].score);
    }
    if (rankings[which].is_one_per_family)
        ranked = keep_best_of_each_family(entries, ranked);
    qsort(entries, ranked, sizeof *entries, compare_scores);
    for (size_t place = 0; place < ranked; place++) {
        struct series_candidate *candidate = entries[place].candidate;
        candidate->rank = MIN(candidate->rank, place * ARRAY_LENGTH(rankings) + which);
    }
}

int html_rank_candidates(struct series_candidate *candidates, size_t count)
{
    if (!count)
        return 0;
    AUTO_FREE struct entry *entries = calloc(count, sizeof *entries);
    if (!entries)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        candidates[i].rank = SIZE_MAX;
    for (size_t which = 0; which < ARRAY_LENGTH(rankings); which++)
        apply_ranking(which, candidates, count, entries);
    qsort(candidates, count, sizeof *candidates, compare_ranks);
    return 0;
}
