/* Reads a step's cgroup by the same rules as the job's. It holds no descriptor between readings. */
#include "monitor/live_step.h"

#include <fcntl.h>

#include "cgroup/events.h"
#include "monitor/blind_spot.h"
#include "monitor/member_io.h"

static const enum metric kept_metrics[] = {
    METRIC_RSS,        METRIC_CHARGED,       METRIC_KERNEL_PEAK,     METRIC_PAGE_FAULTS,
    METRIC_THP_FAULTS, METRIC_PAGES_CHARGED, METRIC_PAGES_RECLAIMED,
};

_Static_assert(ARRAY_LENGTH(kept_metrics) == ARRAY_LENGTH((struct memory_reading){0}.values),
               "a reading has a value for each");

struct memory_reading memory_reading_of(const struct sample *sample)
{
    struct memory_reading reading;
    for (size_t i = 0; i < ARRAY_LENGTH(kept_metrics); i++)
        reading.values[i] = sample_get(sample, kept_metrics[i]);
    return reading;
}

struct sample memory_reading_sample(const struct memory_reading *reading)
{
    struct sample sample = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(kept_metrics); i++)
        sample_set(&sample, kept_metrics[i], reading->values[i]);
    return sample;
}

static int64_t find_spike(const struct target *target, int memory_fd, const struct sample *before,
                          const struct sample *after)
{
    int64_t page_bytes = getpagesize();
    struct spike_evidence evidence = {before,  after, page_bytes, spike_huge_page_bytes(page_bytes),
                                      UNKNOWN, 0};
    if (!is_known(spike_estimate(&evidence)))
        return UNKNOWN;
    evidence.cache_inflow_bytes = member_io_bytes(target->proc_fd, memory_fd);
    /* The job's own estimate has more evidence, such as the I/O of processes that have ended. */
    return MIN(spike_estimate(&evidence), target->job.max_rss_bytes);
}

static void take_memory(struct live_step *step, struct cgroup_dir memory, struct sample *after,
                        const struct step_reading *reading)
{
    const struct target *target = reading->target;
    const struct sample before = memory_reading_sample(&step->memory);
    /* What the whole job has not freed lazily has been written to again. */
    int64_t reused_bytes = MAX(sample_get(after, METRIC_LAZY_FREE), 0) -
                           MAX(sample_get(reading->job, METRIC_LAZY_FREE), 0);
    step->rss_bytes = add_known(after->values[METRIC_RSS], MAX(reused_bytes, 0));
    sample_set(after, METRIC_RSS, step->rss_bytes);
    int64_t peak_bytes = MAX(step->rss_bytes, find_spike(target, memory.fd, &before, after));
    step->use.max_rss_bytes = MAX(step->use.max_rss_bytes, peak_bytes);
    step->faulted_bytes = faulted_bytes_between(&before, after);
    step->possible_bytes =
        MAX(peak_bytes, add_known(sample_get(&before, METRIC_RSS), step->faulted_bytes));
    step->memory = memory_reading_of(after);

    if (is_known(target->job.totals[METRIC_OOM_KILLS])) {
        /* On v1 the count falls again when a task's cgroup is removed. */
        int64_t kills = reading->counts_kills ? cgroup_oom_kills(memory) : 0;
        step->use.oom_kills = MAX(step->use.oom_kills, MAX(kills, 0));
    }
}

static int open_below(struct cgroup_dir job, const char *dir)
{
    return job.version ? openat(job.fd, dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

bool live_step_read(struct live_step *step, const char *dir, const struct step_reading *reading)
{
    const struct cgroup_set *job = &reading->target->cgroups;
    struct cgroup_dir memory = job->dirs[CONTROLLER_MEMORY];
    struct cgroup_dir cpu = job->dirs[CONTROLLER_CPUACCT];
    AUTO_CLOSE int memory_fd = open_below(memory, dir);
    AUTO_CLOSE int cpu_fd = open_below(cpu, dir);
    struct cgroup_set own = {.hugetlb_pool_bytes = job->hugetlb_pool_bytes};
    own.dirs[CONTROLLER_MEMORY] =
        (struct cgroup_dir){memory_fd < 0 ? 0 : memory.version, memory_fd};
    own.dirs[CONTROLLER_CPUACCT] = (struct cgroup_dir){cpu_fd < 0 ? 0 : cpu.version, cpu_fd};
    struct sample sample = {0};
    counters_read_once(&own, &sample);
    helper_uses_subtract_in(reading->helpers, dir, &sample);

    /* On v1 a step's two cgroups come and go one after the other. */
    step->faulted_bytes = 0;
    step->possible_bytes = step->rss_bytes;
    if (sample_has(&sample, METRIC_RSS))
        take_memory(step, own.dirs[CONTROLLER_MEMORY], &sample, reading);
    else
        step->rss_bytes = 0;
    step->use.cpu_us = MAX(step->use.cpu_us, sample_get(&sample, METRIC_CPU));
    return sample_has(&sample, cpu.version ? METRIC_CPU : METRIC_RSS);
}

void live_step_raise(struct live_step *step, int64_t rss_bytes)
{
    const struct sample latest = memory_reading_sample(&step->memory);
    if (step->is_listed && sample_has(&latest, METRIC_KERNEL_PEAK))
        rss_bytes = MIN(rss_bytes, latest.values[METRIC_KERNEL_PEAK]);
    if (is_known(step->use.max_rss_bytes))
        step->use.max_rss_bytes = MAX(step->use.max_rss_bytes, rss_bytes);
}
