/* The estimate of memory that came and went between two polls. Figures are in MiB. */
#include "monitor/spike.h"
#include "unit.h"

enum {
    PAGES_PER_MIB = 256,
    NONE = -1
};

/* A job that starts with 10 MiB of memory and `cache` of page cache, and ends with 10 again. */
struct interval {
    const char *what;
    int64_t cache, cache_after, peak;
    int64_t faulted, huge_faulted, file_pages; /* what came in, and how */
    int64_t reclaimed, limit;
    bool processes_are_hidden;
    int64_t on_v1, on_v2;
};

static int64_t estimate(const struct interval *interval, int version)
{
    struct sample before = {0};
    sample_set(&before, METRIC_RSS, 10 * MIB);
    sample_set(&before, METRIC_CHARGED, (10 + interval->cache) * MIB);
    sample_set(&before, METRIC_KERNEL_PEAK, (10 + interval->cache) * MIB);
    sample_set(&before, METRIC_PAGE_FAULTS, 0);
    struct sample after = before;
    int64_t faults = interval->faulted * PAGES_PER_MIB + interval->huge_faulted / 2;
    sample_set(&after, METRIC_CHARGED, (10 + interval->cache_after) * MIB);
    sample_set(&after, METRIC_KERNEL_PEAK, interval->peak * MIB);
    sample_set(&after, METRIC_PAGE_FAULTS, faults);
    if (version == 1) {
        sample_set(&before, METRIC_PAGES_CHARGED, 0);
        sample_set(&after, METRIC_PAGES_CHARGED, faults + interval->file_pages * PAGES_PER_MIB);
    } else {
        sample_set(&before, METRIC_THP_FAULTS, 0);
        sample_set(&after, METRIC_THP_FAULTS, interval->huge_faulted / 2);
        sample_set(&before, METRIC_PAGES_RECLAIMED, 0);
        sample_set(&after, METRIC_PAGES_RECLAIMED, interval->reclaimed * PAGES_PER_MIB);
    }
    int64_t bytes = spike_estimate(&(struct spike_evidence){
        &before, &after, 4096, 2 * MIB, interval->limit ? interval->limit * MIB : UNKNOWN,
        interval->processes_are_hidden ? UNKNOWN : interval->file_pages * MIB});
    return is_known(bytes) ? bytes / MIB : NONE;
}

TEST(spikes_count_and_page_cache_never_does)
{
    static const struct interval intervals[] = {
        {"a spike", .peak = 410, .faulted = 400, .on_v1 = 410, .on_v2 = 410},
        {"in huge pages", .peak = 410, .huge_faulted = 400, .on_v1 = 410, .on_v2 = 410},
        {"a file", .cache_after = 400, .peak = 410, .file_pages = 400, .on_v1 = NONE,
         .on_v2 = NONE},
        {"a file, then a spike", .cache_after = 400, .peak = 610, .faulted = 200, .file_pages = 400,
         .on_v1 = 210, .on_v2 = 210},
        {"a temporary file", .peak = 210, .file_pages = 200, .on_v1 = NONE, .on_v2 = NONE},
        {"the same, unseen in /proc", .peak = 210, .file_pages = 200, .processes_are_hidden = true,
         .on_v1 = NONE, .on_v2 = NONE},
        {"churn and a temporary file", .peak = 210, .faulted = 250, .file_pages = 200,
         .on_v1 = NONE, .on_v2 = NONE},
        {"a spike below an earlier peak", .cache = 400, .peak = 410, .faulted = 200, .on_v1 = NONE,
         .on_v2 = NONE},
        {"a spike that evicts cache", .cache = 400, .cache_after = 190, .peak = 500, .faulted = 300,
         .reclaimed = 210, .limit = 500, .on_v1 = 100, .on_v2 = 310},
        {"churn while the machine takes cache back", .cache = 400, .cache_after = 150, .peak = 460,
         .faulted = 300, .file_pages = 50, .reclaimed = 300, .on_v1 = NONE, .on_v2 = NONE},
        {"the kernel's batching", .peak = 11, .faulted = 100, .on_v1 = NONE, .on_v2 = NONE},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(intervals); i++) {
        int64_t on_v1 = estimate(&intervals[i], 1);
        int64_t on_v2 = estimate(&intervals[i], 2);
        if (on_v1 != intervals[i].on_v1 || on_v2 != intervals[i].on_v2)
            fail_msg("%s: %d on v1, %d on v2", intervals[i].what, (int)on_v1, (int)on_v2);
    }
}

/* Plays a random interval step by step, so that its true peak is known. */
TEST(the_estimate_is_never_above_the_truth)
{
    uint64_t seed = 4;
    int found = 0;
    for (int trial = 0; trial < 20000; trial++) {
        struct interval interval = {.cache = (int64_t)(next_random(&seed) % 300)};
        int64_t truth = 10;
        interval.cache_after = interval.cache;
        interval.peak = 10 + interval.cache;
        for (uint64_t steps = next_random(&seed) % 6; steps > 0; steps--) {
            int64_t size = (int64_t)(next_random(&seed) % 300);
            uint64_t step = next_random(&seed) % 3;
            int64_t spike = step == 0 ? size : 0;
            int64_t written = step == 1 ? size : 0;
            interval.faulted += spike;
            interval.file_pages += written;
            interval.cache_after += written - (step == 2 ? MIN(size, interval.cache_after) : 0);
            interval.peak = MAX(interval.peak, 10 + spike + interval.cache_after);
            truth = MAX(truth, 10 + spike);
        }
        assert_true(estimate(&interval, 1) <= truth && estimate(&interval, 2) <= truth);
        found += estimate(&interval, 2) >= truth - truth / 20;
    }
    assert_in_range(found, 4000, 20000);
}

TEST(running_out_means_the_limit_less_what_could_not_be_dropped)
{
    struct sample before = {0};
    sample_set(&before, METRIC_RSS, 10 * MIB);
    sample_set(&before, METRIC_CHARGED, 90 * MIB);
    struct sample after = before;
    sample_set(&after, METRIC_CHARGED, 12 * MIB);
    struct spike_evidence evidence = {&before, &after, .limit_bytes = 100 * MIB};
    assert_int_equal(spike_at_limit(&evidence), 98 * MIB);
    evidence.limit_bytes = UNKNOWN;
    assert_int_equal(spike_at_limit(&evidence), UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spikes_count_and_page_cache_never_does),
        cmocka_unit_test(the_estimate_is_never_above_the_truth),
        cmocka_unit_test(running_out_means_the_limit_less_what_could_not_be_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
