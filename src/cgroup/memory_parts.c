/* Works out memory and cache where a kernel's own keys for them mislead. */
#include "cgroup/memory_parts.h"

/* The kernel updates its counters in batches, so a difference between two must be clearly more. */
#define NOISE_BYTES (4 * MIB)
enum {
    NOISE_DIVISOR = 64
};

static int64_t above_noise(int64_t bytes, const struct sample *sample)
{
    return bytes > MAX(NOISE_BYTES, sample_get(sample, METRIC_RSS) / NOISE_DIVISOR) ? bytes : 0;
}

/* Both are counts, so never negative. */
static int64_t excess(int64_t bytes, int64_t over_bytes)
{
    return MAX(bytes - over_bytes, 0);
}

static void add_to(struct sample *sample, enum metric metric, int64_t bytes)
{
    sample_set(sample, metric, add_known(sample_get(sample, metric), bytes));
}

/* Before Linux 4.12, v1 has no key for it, and counts it as cache that cannot be dropped. */
static void move_shmem_out_of_cache(struct sample *sample)
{
    int64_t cache_bytes = sample->values[METRIC_CACHE];
    int64_t shmem_bytes = excess(cache_bytes, sample->values[METRIC_DROPPABLE]);
    sample_set(sample, METRIC_CACHE, cache_bytes - shmem_bytes);
    add_to(sample, METRIC_RSS, shmem_bytes);
}

/*
 * A page stays anonymous after MADV_FREE, but moves to the lists of file pages (lru_lazyfree_fn()
 * in the kernel's mm/swap.c). The lists of anonymous pages would be a worse guide: they lack locked
 * pages and the newest ones, which would then pass for freed.
 */
static void take_out_lazy_free(struct sample *sample)
{
    int64_t rss_bytes = sample->values[METRIC_RSS];
    int64_t listed_bytes = excess(sample->values[METRIC_DROPPABLE], sample->values[METRIC_CACHE]);
    int64_t anon_bytes = excess(rss_bytes, sample->values[METRIC_SHMEM]);
    int64_t lazy_bytes = above_noise(MIN(listed_bytes, anon_bytes), sample);
    sample_set(sample, METRIC_LAZY_FREE, lazy_bytes);
    sample_set(sample, METRIC_RSS, rss_bytes - lazy_bytes);
}

/*
 * Linux 6.7 to 6.12 can charge huge pages, but has no key for them. They are then what the other
 * keys leave of the charge. That is read a moment after the keys, so two samples must agree.
 */
static int64_t unlisted_hugetlb_bytes(struct memory_parts *parts, const struct sample *sample)
{
    static const enum metric listed[] = {METRIC_RSS, METRIC_CACHE, METRIC_KERNEL_MEMORY,
                                         METRIC_SWAP_CACHE};
    int64_t earlier_bytes = parts->unexplained_bytes;
    int64_t bytes = MAX(sample_get(sample, METRIC_CHARGED), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(listed); i++)
        bytes = excess(bytes, MAX(sample_get(sample, listed[i]), 0));
    parts->unexplained_bytes = bytes;
    return above_noise(MIN(bytes, earlier_bytes), sample);
}

void memory_parts_settle(struct memory_parts *parts, int64_t hugetlb_pool_bytes,
                         struct sample *sample)
{
    if (!sample_has(sample, METRIC_RSS))
        return;
    if (hugetlb_pool_bytes > 0 && !sample_has(sample, METRIC_CHARGED_HUGETLB)) {
        int64_t bytes = unlisted_hugetlb_bytes(parts, sample);
        sample_set(sample, METRIC_CHARGED_HUGETLB, MIN(bytes, hugetlb_pool_bytes));
    }

    if (sample_has(sample, METRIC_CACHE) && sample_has(sample, METRIC_DROPPABLE)) {
        if (sample_has(sample, METRIC_SHMEM))
            take_out_lazy_free(sample);
        else
            move_shmem_out_of_cache(sample);
    }

    int64_t hugetlb_bytes = sample_get(sample, METRIC_CHARGED_HUGETLB);
    if (hugetlb_bytes > 0) {
        add_to(sample, METRIC_RSS, hugetlb_bytes);
        sample_set(sample, METRIC_HUGETLB, MAX(sample_get(sample, METRIC_HUGETLB), hugetlb_bytes));
    }
}
