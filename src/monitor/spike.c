/*
 * Estimates memory that came and went between two polls. The kernel's peak is memory plus overhead,
 * so the estimate is the peak less the highest possible overhead: it errs on the low side. Sums are
 * doubles, so that a corrupt counter cannot overflow one. NAN is unknown.
 */
#include "monitor/spike.h"

/*
 * The kernel charges in batches for each CPU, so its peak is inexact by about this much. See
 * "usage_in_bytes" in its Documentation/admin-guide/cgroup-v1/memory.rst.
 */
#define NOISE_BYTES (2.0 * MIB)

static double value_of(const struct sample *sample, enum metric metric)
{
    return sample_has(sample, metric) ? (double)sample->values[metric] : NAN;
}

/* Unknown counts as none. */
static double positive(double value)
{
    return value > 0 ? value : 0;
}

static double growth(const struct spike_evidence *evidence, enum metric metric)
{
    return value_of(evidence->after, metric) - value_of(evidence->before, metric);
}

/* What the kernel charges to the job beyond its memory: page cache, and the kernel's own. */
static double overhead(const struct sample *sample)
{
    double bytes = value_of(sample, METRIC_CHARGED) - value_of(sample, METRIC_RSS);
    return bytes < 0 ? 0 : bytes;
}

static double highest_overhead(const struct spike_evidence *evidence)
{
    double page_bytes = (double)evidence->page_bytes;
    /* Neither sample shows a temporary file. On v1 it shows as pages charged without faults. */
    double unfaulted =
        growth(evidence, METRIC_PAGES_CHARGED) - growth(evidence, METRIC_PAGE_FAULTS);
    double inflow =
        MAX(positive(unfaulted * page_bytes), positive((double)evidence->cache_inflow_bytes));
    /*
     * Cache that was reclaimed at the limit was gone before the peak. Below the limit, it may have
     * been reclaimed after the peak, so it is not subtracted.
     */
    bool reached_limit =
        evidence->limit_bytes > 0 && value_of(evidence->after, METRIC_KERNEL_PEAK) + NOISE_BYTES >=
                                         (double)evidence->limit_bytes;
    double reclaimed = reached_limit && is_known(evidence->cache_inflow_bytes)
                           ? positive(growth(evidence, METRIC_PAGES_RECLAIMED)) * page_bytes
                           : 0;
    double after = overhead(evidence->after);
    double gone = positive(overhead(evidence->before) + inflow - reclaimed - after);
    /* Cache that came and went also needed kernel memory: 3% of its size on ext4. */
    return after + gone + MIN(gone, inflow) / 16 + (double)evidence->helper_bytes;
}

/* Memory grows only by page faults. v1 does not say how many of them were for huge pages. */
static double highest_faulted(const struct spike_evidence *evidence)
{
    bool is_v1 = sample_has(evidence->after, METRIC_PAGES_CHARGED);
    double faults = growth(evidence, METRIC_PAGE_FAULTS);
    double huge_faults = is_v1 ? faults : growth(evidence, METRIC_THP_FAULTS);
    return value_of(evidence->before, METRIC_RSS) +
           positive(faults) * (double)evidence->page_bytes +
           positive(huge_faults) * (double)evidence->huge_page_bytes;
}

int64_t spike_estimate(const struct spike_evidence *evidence)
{
    if (!(growth(evidence, METRIC_KERNEL_PEAK) > 0) ||
        isnan(overhead(evidence->before) + overhead(evidence->after)))
        return UNKNOWN;
    double peak = value_of(evidence->after, METRIC_KERNEL_PEAK);
    double estimate = MIN(peak - highest_overhead(evidence), highest_faulted(evidence));
    double seen =
        MAX(value_of(evidence->before, METRIC_RSS), value_of(evidence->after, METRIC_RSS));
    return estimate > seen + NOISE_BYTES && estimate < 0x1p62 ? (int64_t)estimate : UNKNOWN;
}

int64_t spike_at_limit(const struct spike_evidence *evidence)
{
    /* The kernel drops all the cache that it can before it kills, so the smaller overhead holds. */
    double before = overhead(evidence->before);
    double after = overhead(evidence->after);
    double estimate = (double)evidence->limit_bytes - (before < after ? before : after);
    return estimate > 0 && estimate < 0x1p62 ? (int64_t)estimate : UNKNOWN;
}
