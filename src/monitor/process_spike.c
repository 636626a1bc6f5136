/*
 * A process's mark also counts the files that it had mapped. Memory takes one fault for each page,
 * and reading a mapped file one for every sixteen or more, so a rise counts only if the process's
 * faults match it. Sums are doubles, so that a corrupt counter cannot overflow one.
 */
#include "monitor/process_spike.h"

/* The kernel's figures for a process lag, and every program faults a little in passing. */
#define NOISE_BYTES (4.0 * MIB)

static const double FEWEST_FAULTS_SHARE = 0.95;
/* With more, a mapped file and memory that was filled again and again could be passing as one. */
static const double MOST_FAULTS_SHARE = 1.25;

/* Unknown counts as none. */
static double level(const struct sample *sample, enum metric metric)
{
    return (double)MAX(sample_get(sample, metric), 0);
}

static double growth(const struct process_evidence *evidence, enum metric metric)
{
    return MAX(level(evidence->after, metric) - level(evidence->before, metric), 0);
}

static double huge_faulted_bytes(const struct process_evidence *evidence)
{
    return growth(evidence, METRIC_THP_FAULTS) * (double)evidence->huge_page_bytes;
}

int64_t process_spike_faulted_bytes(const struct process_evidence *evidence)
{
    double bytes = growth(evidence, METRIC_PAGE_FAULTS) * (double)evidence->page_bytes +
                   huge_faulted_bytes(evidence);
    return (int64_t)MIN(bytes, 0x1p62);
}

static bool faults_match(double faulted_bytes, double rise_bytes)
{
    return faulted_bytes >= rise_bytes * FEWEST_FAULTS_SHARE &&
           faulted_bytes <= rise_bytes * MOST_FAULTS_SHARE + 2 * NOISE_BYTES;
}

/* What the process's faults brought in, if that explains the rise; else NAN. */
static double own_faulted_bytes(const struct process_evidence *evidence, double rise_bytes)
{
    double small_bytes =
        (double)(evidence->process_after.faults - evidence->process_before.faults) *
        (double)evidence->page_bytes;
    /* Huge pages are counted for the whole job only. */
    double all_bytes = small_bytes + huge_faulted_bytes(evidence);
    if (faults_match(small_bytes, rise_bytes))
        return small_bytes;
    return faults_match(all_bytes, rise_bytes) ? all_bytes : NAN;
}

/* The least that the other processes held all along: what they hold now, less what is new. */
static double others_bytes(const struct process_evidence *evidence, double own_faulted)
{
    double new_bytes = MAX((double)process_spike_faulted_bytes(evidence) - own_faulted, 0);
    /* v1 does not say which faults were for huge pages. */
    if (!sample_has(evidence->after, METRIC_THP_FAULTS))
        new_bytes += level(evidence->after, METRIC_THP);
    /* Shared memory is left out, since the process may have had it mapped. */
    double job_bytes = level(evidence->after, METRIC_RSS) - level(evidence->after, METRIC_SHMEM);
    return MAX(job_bytes - (double)evidence->process_after.anon_bytes - new_bytes, 0);
}

/* What took a fault for each page, and yet was no memory. */
static double doubtful_bytes(const struct process_evidence *evidence)
{
    /* Writing to a mapped file dirties it without a write(), unless it was dirty before. */
    double mapped_bytes = MAX((double)evidence->process_after.unwritten_bytes -
                                  (double)evidence->process_before.unwritten_bytes,
                              level(evidence->after, METRIC_DIRTY));
    double lazy_bytes =
        MAX(level(evidence->before, METRIC_LAZY_FREE) +
                growth(evidence, METRIC_PAGES_FREED_LAZILY) * (double)evidence->page_bytes,
            level(evidence->after, METRIC_LAZY_FREE));
    return mapped_bytes + lazy_bytes;
}

int64_t process_spike_estimate(const struct process_evidence *evidence, int64_t *process_bytes)
{
    const struct process_memory *before = &evidence->process_before;
    const struct process_memory *after = &evidence->process_after;
    double at_peak = (double)after->peak_bytes - (double)MAX(before->file_bytes, after->file_bytes);
    double at_first = (double)before->anon_bytes + (double)before->shmem_bytes;
    double at_last = (double)after->anon_bytes + (double)after->shmem_bytes;
    double faulted = own_faulted_bytes(evidence, at_peak - at_first);
    if (after->peak_bytes <= before->peak_bytes || isnan(faulted))
        return UNKNOWN;
    at_peak = MIN(at_peak, at_first + faulted) - doubtful_bytes(evidence);
    if (at_peak < at_last + NOISE_BYTES)
        return UNKNOWN;
    /* The cap holds for a fork, whose mark includes the pages that it shares with its parent. */
    double estimate =
        MIN(at_peak + others_bytes(evidence, faulted),
            level(evidence->before, METRIC_RSS) + (double)process_spike_faulted_bytes(evidence));
    if (sample_has(evidence->after, METRIC_KERNEL_PEAK))
        estimate = MIN(estimate, level(evidence->after, METRIC_KERNEL_PEAK));
    *process_bytes = (int64_t)MIN(MIN(at_peak, estimate), 0x1p62);
    return estimate < 0x1p62 ? (int64_t)estimate : UNKNOWN;
}

int64_t process_spike_part(const struct process_evidence *evidence, int64_t job_spike_bytes)
{
    const struct process_memory *before = &evidence->process_before;
    const struct process_memory *after = &evidence->process_after;
    double at_peak = (double)after->peak_bytes - (double)MAX(before->file_bytes, after->file_bytes);
    double own_fall = at_peak - (double)after->anon_bytes - (double)after->shmem_bytes;
    double job_fall = (double)job_spike_bytes - level(evidence->after, METRIC_RSS);
    bool matches = after->peak_bytes > before->peak_bytes && own_fall > NOISE_BYTES &&
                   fabs(own_fall - job_fall) <= job_fall / 20 + NOISE_BYTES;
    return matches ? (int64_t)MIN(at_peak, (double)job_spike_bytes) : UNKNOWN;
}
