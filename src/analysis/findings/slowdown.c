/* Findings about what slowed a job down. */
#include "analysis/findings/rules.h"

#include <inttypes.h>

#include "analysis/job_facts.h"

enum {
    NOTICEABLE_MS = 3 * SECOND_MS
};

/* For a sum over nodes, to set it against wall time. Pressure is already one node's: the worst. */
static int64_t per_node(const struct job *job, enum metric metric)
{
    int64_t total = job->totals[metric];
    return is_known(total) && job->nodes_seen > 1 ? total / job->nodes_seen : total;
}

static bool is_noticeable(const struct job *job, int64_t delay_ms, double share)
{
    return delay_ms >= NOTICEABLE_MS && reaches_share(delay_ms, share, job->wall_ms);
}

static struct label share_of_run(const struct job *job, int64_t delay_ms)
{
    return format_percent(fmin((double)delay_ms / (double)job->wall_ms, 1));
}

bool find_throttling(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    int64_t throttled_ms = job->totals[METRIC_THROTTLED];
    int64_t cpu_ms = job->totals[METRIC_CPU];
    /* The kernel sums it over CPUs, so it must also be large compared with the CPU time. */
    if (!is_noticeable(job, per_node(job, METRIC_THROTTLED), input->threshold) ||
        !reaches_share(throttled_ms, 0.25, cpu_ms))
        return false;
    if (job->cpu_quota > 0)
        EVIDENCE("Its quota of %.3g CPU%s", job->cpu_quota, job->cpu_quota > 1 ? "s" : "");
    else
        EVIDENCE("A CPU quota");
    EVIDENCE(" held it back for %s, summed over CPUs, while it got %s of CPU time in %s.",
             format_duration(throttled_ms).text, format_duration(cpu_ms).text,
             format_duration(job->wall_ms).text);
    REMEDY("Ask for more CPUs, or run no more threads than the quota allows. Many libraries "
           "start one for each CPU of the machine: see OMP_NUM_THREADS.");
    return true;
}

static bool faults_often(const struct job *job, double per_second)
{
    int64_t faults = per_node(job, METRIC_MAJOR_FAULTS);
    return faults >= 500 && reaches_share(faults, per_second / SECOND_MS, job->wall_ms);
}

/* Above memory.high, with no cache left to drop, the kernel makes each allocation sleep. */
static bool was_held_back(const struct job *job)
{
    return job->high_events > 0 && reaches_share(job->max_rss_bytes, 0.95, job->memory_limit_bytes);
}

bool find_memory_pressure(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    int64_t wait_ms = job->totals[METRIC_MEMORY_PRESSURE];
    int64_t swap_bytes = job->totals[METRIC_SWAP];
    bool swapped = swap_bytes >= 8 * MIB && reaches_share(swap_bytes, 0.1, job->max_rss_bytes);
    /* v1 lets a job pass its soft limit unhindered. */
    int64_t limit_bytes = job->memory_source == SOURCE_CGROUP_V1 ? job_kill_limit_bytes(job)
                                                                 : job->memory_limit_bytes;
    bool is_full = source_is_monitor(job->memory_source) &&
                   reaches_share(job->max_rss_bytes, 0.8, limit_bytes);
    bool is_held_back = was_held_back(job);
    /*
     * Files that stream through a full cache cause reclaim too, and idle pages are swapped out
     * without harm. So the job must be both short of memory and slowed down.
     */
    bool was_slowed = is_known(wait_ms) ? is_noticeable(job, wait_ms, input->threshold)
                                        : job->wall_ms >= NOTICEABLE_MS &&
                                              (is_held_back || faults_often(job, 50));
    if (!was_slowed || !(swapped || is_full))
        return false;

    if (is_known(wait_ms))
        EVIDENCE("It waited for memory for %s, %s of its run.", format_duration(wait_ms).text,
                 share_of_run(job, wait_ms).text);
    else if (is_held_back)
        EVIDENCE("The kernel held it back %" PRId64 " time%s in %s.", job->high_events,
                 job->high_events == 1 ? "" : "s", format_duration(job->wall_ms).text);
    else
        EVIDENCE("It had to fetch pages back from disk %" PRId64 " times in %s.",
                 job->totals[METRIC_MAJOR_FAULTS], format_duration(job->wall_ms).text);
    if (swapped)
        EVIDENCE(" Up to %s of it was swapped out.", format_bytes(swap_bytes).text);
    if (is_full)
        EVIDENCE(" It held %s against a limit of %s, so the kernel %s.",
                 format_bytes(job->max_rss_bytes).text, format_bytes(limit_bytes).text,
                 is_held_back ? "slowed it down" : "kept reclaiming its pages");
    finding->title = swapped ? "swapping" : finding->title;
    REMEDY(is_full ? "Ask for more memory: enough for its peak, what was "
                     "swapped out, and the files that it keeps using."
                   : "Ask for more memory, or run less beside it: the machine "
                     "itself may be short.");
    return true;
}

static int64_t growth_of(const struct series_step *step, enum metric metric)
{
    int64_t from = sample_get(&step->from->sample, metric);
    int64_t to = sample_get(&step->to->sample, metric);
    return from >= 0 && to >= from ? metric_column_value(metric, to - from) : UNKNOWN;
}

/* For a kernel without PSI: the time in which the job moved data and used little CPU. */
static int64_t time_moving_data_ms(const struct series *series)
{
    int64_t total_ms = 0;
    size_t steps = 0;
    for (struct series_step step = {0};
         series_next_step(series, METRIC_IO_READ, SECOND_MS, &step);) {
        int64_t bytes = add_known(step.growth, growth_of(&step, METRIC_IO_WRITE));
        int64_t cpu_ms = growth_of(&step, METRIC_CPU);
        if (reaches_share(bytes, (double)(512 * KIB) / SECOND_MS, step.length_ms) &&
            is_known(cpu_ms) && cpu_ms < step.length_ms / 4) {
            total_ms += step.length_ms;
            steps++;
        }
    }
    /* A single step may be a short burst beside a long sleep. */
    return steps >= 2 ? total_ms : UNKNOWN;
}

bool find_io_wait(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    /* One task waiting costs nothing while the others keep every CPU busy. */
    if (job_cpu_efficiency(job) >= 0.7)
        return false;
    int64_t wait_ms = job->totals[METRIC_IO_PRESSURE];
    bool is_measured = is_known(wait_ms);
    if (!is_measured)
        wait_ms = time_moving_data_ms(input->series);
    if (!is_noticeable(job, wait_ms, is_measured ? input->threshold : fmax(input->threshold, 0.6)))
        return false;
    EVIDENCE(is_measured ? "It waited for I/O for %s, %s of its run."
                         : "It probably waited for I/O: for %s, %s of its run, it moved data and "
                           "used little CPU.",
             format_duration(wait_ms).text, share_of_run(job, wait_ms).text);
    if (is_known(job->totals[METRIC_IO_READ]) && is_known(job->totals[METRIC_IO_WRITE]))
        EVIDENCE(" It read %s and wrote %s.", format_bytes(job->totals[METRIC_IO_READ]).text,
                 format_bytes(job->totals[METRIC_IO_WRITE]).text);
    REMEDY("More CPUs will not help. Use faster or node-local storage, read and "
           "write in larger pieces, or sync less often.");
    return true;
}
