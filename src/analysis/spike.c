/* Estimates memory that came and went between two polls. */
#include "analysis/spike.h"

/* The kernel charges in batches for each CPU, so its peak is blurred by about this much. */
#define NOISE_BYTES (2 * MIB)

/* What the kernel charges to the job beyond its memory: page cache, and the kernel's own. */
static int64_t overhead_bytes(const struct sample *sample)
{
    if (!sample_has(sample, METRIC_CHARGED) || !sample_has(sample, METRIC_RSS))
        return UNKNOWN;
    return MAX(sample->values[METRIC_CHARGED] - sample->values[METRIC_RSS], 0);
}

/* As a double, so that a wild counter cannot overflow a product. NAN if unknown. */
static double growth(const struct sample *before, const struct sample *after, enum metric metric)
{
    if (!sample_has(before, metric) || !sample_has(after, metric))
        return NAN;
    return (double)MAX(after->values[metric] - before->values[metric], 0);
}

int64_t spike_between(const struct sample *before, const struct sample *after,
                      struct page_sizes pages)
{
    if (!(growth(before, after, METRIC_KERNEL_PEAK) > 0) || !is_known(overhead_bytes(before)) ||
        !is_known(overhead_bytes(after)))
        return UNKNOWN;
    double estimate = (double)(after->values[METRIC_KERNEL_PEAK] -
                               MAX(overhead_bytes(before), overhead_bytes(after)));

    /* A temporary file raises the peak too, but takes no page faults. */
    double faults = growth(before, after, METRIC_PAGE_FAULTS);
    double charged_pages = growth(before, after, METRIC_PAGES_CHARGED);
    double huge_faults = growth(before, after, METRIC_THP_FAULTS);
    if (isnan(faults))
        return UNKNOWN;
    if (!isnan(charged_pages)) {
        double cache_growth = growth(before, after, METRIC_CACHE);
        double passing_bytes = (charged_pages - faults) * (double)pages.small_bytes -
                               (cache_growth > 0 ? cache_growth : 0);
        estimate -= MAX(passing_bytes, 0);
    } else {
        double faulted_bytes = faults * (double)pages.small_bytes +
                               (huge_faults > 0 ? huge_faults * (double)pages.huge_bytes : 0);
        estimate = MIN(estimate, (double)before->values[METRIC_RSS] + faulted_bytes);
    }
    double seen_bytes = (double)MAX(before->values[METRIC_RSS], after->values[METRIC_RSS]);
    return estimate > seen_bytes + NOISE_BYTES && estimate < 0x1p62 ? (int64_t)estimate : UNKNOWN;
}

int64_t spike_at_limit(const struct sample *before, const struct sample *after, int64_t limit_bytes)
{
    /* The kernel drops all the cache that it can before it kills, so the smaller overhead holds. */
    int64_t overhead = MIN(overhead_bytes(before), overhead_bytes(after));
    return is_known(overhead) && limit_bytes > overhead ? limit_bytes - overhead : UNKNOWN;
}
