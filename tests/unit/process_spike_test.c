/* The estimate of a spike from a process's own high-water mark. Figures are in MiB. */
#include "monitor/process_spike.h"
#include "unit.h"

enum {
    PAGES_PER_MIB = 256,
    NONE = -1
};

/* A process holds `held` at both looks, and the other processes `others`. */
static const struct window {
    const char *what;
    int64_t peak, faulted, estimate;
    int64_t held, others, earlier_peak, file_before;
    int64_t huge_faulted, others_faulted, unwritten, dirty, freed_lazily, shmem;
    bool shares_heap;
} windows[] = {
    {"a spike", 150, 150, 150},
    {"on top of its own and others' memory", 180, 150, 680, .held = 30, .others = 500},
    {"while the others may have dipped", 150, 150, 550, .others = 500, .others_faulted = 100},
    {"in huge pages", 150, 0, 150, .huge_faulted = 150},
    {"with a file mapped at the first look", 550, 150, 150, .file_before = 400},
    {"in a fork that shares its parent's heap", 500, 100, 500, .held = 400, .shares_heap = true},
    {"in a tmpfs file that is still there", 150, 150, 150, .shmem = 150},
    {"a mapped file that was read", 400, 25, NONE},
    {"the same, and memory that was filled many times", 400, 900, NONE},
    {"a mapped file that was written", 150, 150, NONE, .unwritten = 150},
    {"the same, if it was already dirty", 150, 150, NONE, .dirty = 150},
    {"pages that were lazily freed", 500, 500, NONE, .freed_lazily = 500},
    {"a mark from before the last look", 150, 150, NONE, .earlier_peak = 150},
};

static int64_t estimate(const struct window *window)
{
    struct sample before = {0};
    sample_set(&before, METRIC_RSS, (window->held + window->others) * MIB);
    sample_set(&before, METRIC_PAGE_FAULTS, 0);
    sample_set(&before, METRIC_THP_FAULTS, 0);
    struct sample after = before;
    int64_t faults = window->faulted * PAGES_PER_MIB + window->huge_faulted / 2;
    sample_set(&after, METRIC_RSS, (window->held + window->others + window->shmem) * MIB);
    sample_set(&after, METRIC_SHMEM, window->shmem * MIB);
    sample_set(&after, METRIC_PAGE_FAULTS, faults + window->others_faulted * PAGES_PER_MIB);
    sample_set(&after, METRIC_THP_FAULTS, window->huge_faulted / 2);
    sample_set(&after, METRIC_DIRTY, window->dirty * MIB);
    sample_set(&after, METRIC_PAGES_FREED_LAZILY, window->freed_lazily * PAGES_PER_MIB);
    const struct process_evidence evidence = {
        &before,
        &after,
        {window->earlier_peak * MIB, window->held * MIB, .file_bytes = window->file_before * MIB},
        {window->peak * MIB, window->shares_heap ? 0 : window->held * MIB, .faults = faults,
         .unwritten_bytes = window->unwritten * MIB},
        MIB / PAGES_PER_MIB,
        2 * MIB,
    };
    int64_t process_bytes = 0;
    int64_t bytes = process_spike_estimate(&evidence, &process_bytes);
    assert_true(!is_known(bytes) || (process_bytes > 0 && process_bytes <= bytes));
    return is_known(bytes) ? bytes / MIB : NONE;
}

static void only_a_rise_that_faults_explain_is_a_spike(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LENGTH(windows); i++) {
        if (estimate(&windows[i]) != windows[i].estimate)
            fail_msg("%s: %lld", windows[i].what, (long long)estimate(&windows[i]));
    }
}

static void a_known_spike_goes_to_the_process_whose_mark_rose_by_as_much(void **state)
{
    struct sample job = {0};
    struct process_evidence evidence = {
        &job, &job, {.peak_bytes = 22 * MIB}, {142 * MIB, 20 * MIB, .file_bytes = 2 * MIB}};
    (void)state;
    sample_set(&job, METRIC_RSS, 50 * MIB);
    assert_int_equal(process_spike_part(&evidence, 171 * MIB), 140 * MIB);
    assert_false(is_known(process_spike_part(&evidence, 400 * MIB)));
    assert_false(is_known(process_spike_part(&evidence, 80 * MIB)));
    assert_false(is_known(process_spike_part(&evidence, UNKNOWN)));
    evidence.process_before.peak_bytes = 142 * MIB;
    assert_false(is_known(process_spike_part(&evidence, 171 * MIB)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_rise_that_faults_explain_is_a_spike),
        cmocka_unit_test(a_known_spike_goes_to_the_process_whose_mark_rose_by_as_much),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
