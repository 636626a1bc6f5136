/* Takes one raw sample from the target's sources. */
#include "monitor/probe.h"

#include <inttypes.h>

#include "cgroup/members.h"

void probe_open(struct probe *probe, struct target *target)
{
    probe->has_lowered_scope = false;
    probe->target = target;
    probe->tree = NULL;
    probe->wanted_from_proc = (target->job.memory_source == SOURCE_PROC ? PROC_WANT_MEMORY : 0U) |
                              (target->job.cpu_source == SOURCE_PROC ? PROC_WANT_CPU : 0U);
    counters_open(&probe->counters, &target->cgroups, target->proc_fd);
}

void probe_close(struct probe *probe)
{
    counters_close(&probe->counters);
    if (probe->tree)
        proc_tree_close(probe->tree);
    probe->tree = NULL;
}

struct proc_tree *probe_tree(struct probe *probe, struct error *error)
{
    const struct target *target = probe->target;
    const struct proc_tree_options options = {
        .proc_fd = target->proc_fd,
        .root = target->tree_root,
        .root_is_wrapper = target->tree_root_is_wrapper,
        .each_member = target->members_fd >= 0 ? cgroup_each_pid : NULL,
        .members_fd = target->members_fd,
    };
    if (target->proc_fd < 0 || (target->members_fd < 0 && !target->tree_root))
        error_format(error, "the job's processes cannot be found");
    else if (!probe->tree && proc_tree_open(&probe->tree, &options, error) < 0)
        probe->tree = NULL;
    return probe->tree;
}

struct metric_set probe_counted_from_zero(const struct probe *probe)
{
    struct metric_set from_zero = {0};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        metric_set_put(&from_zero, metric, true);
    for (size_t i = 0; !probe->target->cgroups_are_fresh && i < probe->counters.file_count; i++) {
        FOR_EACH_METRIC (metric, probe->counters.files[i].metrics)
            metric_set_put(&from_zero, metric, false);
    }
    return from_zero;
}

/* Some kernels let a counter wrap below zero for a moment. */
static int check_plausible(const struct probe *probe, const struct sample *sample,
                           struct error *error)
{
    int64_t machine_bytes = probe->target->machine_memory_bytes;
    int64_t rss_bytes = sample_get(sample, METRIC_RSS);
    /* Memory can be plugged in, and a container can see a smaller total than the machine has. */
    int64_t highest_bytes = machine_bytes > 0 ? machine_bytes : MIB * GIB / 8;
    if (is_known(rss_bytes) && rss_bytes / 8 > highest_bytes)
        return error_set(error, ERANGE,
                         "memory.stat: %" PRId64 " bytes is more than the machine has", rss_bytes);
    return 0;
}

/*
 * An allocator writes again to the pages that it freed lazily, and the cgroup goes on listing them
 * as freed. Only the processes' page tables know. If those cannot be read, all count as in use.
 */
static void count_reused_pages(struct probe *probe, struct sample *sample)
{
    int64_t lazy_bytes = sample_get(sample, METRIC_LAZY_FREE);
    if (lazy_bytes <= 0)
        return;
    int64_t reused_bytes = lazy_bytes;
    struct sample processes = {0};
    if (probe->target->job.scope != SCOPE_SHARED && probe_tree(probe, NULL) &&
        proc_tree_sample(probe->tree, PROC_WANT_MEMORY, &processes, NULL) == 0) {
        int64_t anon_bytes = processes.values[METRIC_RSS] - processes.values[METRIC_SHMEM];
        int64_t counted_bytes = sample->values[METRIC_RSS] - sample->values[METRIC_SHMEM] -
                                sample->values[METRIC_CHARGED_HUGETLB];
        reused_bytes = MIN(MAX(anon_bytes - MAX(counted_bytes, 0), 0), lazy_bytes);
    }
    sample_set(sample, METRIC_RSS, add_known(sample->values[METRIC_RSS], reused_bytes));
    sample_set(sample, METRIC_LAZY_FREE, lazy_bytes - reused_bytes);
}

/* CPU time that was lost early on can become negligible, so this goes both ways. */
static void update_scope(struct probe *probe)
{
    struct job *job = &probe->target->job;
    if (job->scope != SCOPE_JOB && !probe->has_lowered_scope)
        return;
    probe->has_lowered_scope = proc_tree_is_partial(probe->tree, probe->wanted_from_proc);
    job->scope = probe->has_lowered_scope ? SCOPE_PARTIAL : SCOPE_JOB;
}

int probe_sample(struct probe *probe, enum probe_depth depth, struct sample *sample,
                 struct error *error)
{
    *sample = (struct sample){0};
    if (probe->helpers)
        helper_uses_read(probe->helpers, probe->target->proc_fd);
    int result = counters_read(&probe->counters, depth != PROBE_CHEAP, sample, error);
    if (result == 0 && probe->helpers)
        helper_uses_subtract(probe->helpers, probe->target, sample);
    if (result == 0) {
        count_reused_pages(probe, sample);
        result = check_plausible(probe, sample, error);
    }
    if (result < 0 || !probe->wanted_from_proc)
        return result;
    if (!probe_tree(probe, error))
        return -ESRCH;
    unsigned wanted = probe->wanted_from_proc | (depth != PROBE_CHEAP ? PROC_WANT_EXTRAS : 0U) |
                      (depth == PROBE_FIRST_OR_LAST ? PROC_WANT_FRESH : 0U);
    result = proc_tree_sample(probe->tree, wanted, sample, error);
    update_scope(probe);
    return result;
}
