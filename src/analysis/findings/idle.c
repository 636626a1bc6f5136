/* Findings about resources that a job asked for and left idle. */
#include "analysis/findings/rules.h"

#include "analysis/gpu_facts.h"
#include "analysis/job_facts.h"
#include "sched/scheduler.h"

/* A job that was cut short, or a step beside others, says nothing about what the job needs. */
static bool shows_whole_need(const struct job *job)
{
    return job->scope != SCOPE_PARTIAL && !job->step[0] && job->wall_ms >= 10 * SECOND_MS &&
           (job_seems_to_have_finished(job) || job->state == STATE_TIMEOUT ||
            (job->state == STATE_RUNNING && job->wall_ms >= 10 * MINUTE_MS));
}

/* NAN without a series. */
static double busiest_cpus(const struct job *job, const struct series *series)
{
    double busiest = NAN;
    int64_t shortest_ms = MAX(job->wall_ms / 50, 2 * SECOND_MS);
    for (struct series_step step = {0}; series_next_step(series, METRIC_CPU, shortest_ms, &step);)
        busiest = fmax(busiest, (double)step.growth / (double)step.length_ms);
    return busiest;
}

bool find_idle_cpus(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    double efficiency = job_cpu_efficiency(job);
    if (!job_asked_for_cpus(job) || !shows_whole_need(job) || !(efficiency <= input->threshold) ||
        reaches_share(job->stalled_ms, 0.5, job->wall_ms))
        return false;
    /* A scheduler that suspends a job stops its monitor too, and gives its CPUs to another. */
    if (reaches_share(job->totals[METRIC_UNSAMPLED], 0.25, job->wall_ms))
        return false;
    double used = efficiency * job->cpus;
    /* Every node gets the same request, so an idle node frees nothing on a busy one. */
    double needed = fmax(used, fmax(job_cpus_by_busiest_node(job), job_cpus_to_feed_gpus(job)));
    if (needed > used && needed > input->threshold * job->cpus)
        return false;
    double idle_ms = (job->cpus - used) * (double)job->wall_ms;
    /* Schedulers hand out whole cores, so one spare hardware thread is not the user's doing. */
    if (job->cpus - fmax(needed, 1) < 1.5 || idle_ms < (double)(2 * MINUTE_MS))
        return false;

    bool series_is_whole = !is_known(job->monitored_ms) || job_was_monitored_throughout(job);
    double busiest =
        job->nodes_seen > 1 || !series_is_whole ? NAN : busiest_cpus(job, input->series);
    char at_busiest[60] = "";
    if (!isnan(busiest))
        TEXT_FORMAT(at_busiest, " (%.1f at its busiest)", fmax(busiest, used));
    EVIDENCE("It asked for %g CPUs and used %.1f on average%s, which left %s of CPU time idle.",
             job->cpus, used, at_busiest, format_duration((int64_t)fmin(idle_ms, 0x1p62)).text);
    double enough = fmax(ceil(fmax(busiest, needed) - 0.1), 1);
    /* Its busiest moment needs most of its CPUs, and far more than its average. */
    if (enough > job->cpus * 0.7 && enough > (needed + job->cpus) / 2)
        REMEDY("It keeps them busy for only a part of its run. Move the rest "
               "into a job with fewer CPUs.");
    else if (job->gpus > 0)
        REMEDY("Ask for %.0f CPUs, which leaves enough to feed its GPU%s.", enough,
               job->gpus > 1 ? "s" : "");
    else
        REMEDY("Ask for %.0f CPU%s, or check that the program is told how many it may use.", enough,
               enough > 1 ? "s" : "");
    return true;
}

bool find_idle_memory(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    /* The peak may be yet to come, or on a node that nobody watched. */
    if (!job_is_in_batch_system(job) || !shows_whole_need(job) || job->state == STATE_RUNNING ||
        job->state == STATE_TIMEOUT || job->max_rss_bytes <= 0 || job->memory_limit_bytes <= 0 ||
        job_misses_nodes(job))
        return false;
    int64_t peak_bytes = add_known(job->max_rss_bytes, job->totals[METRIC_SWAP]);
    /* The row does not say whether its memory includes the huge pages, so assume the higher use. */
    int64_t hugetlb_bytes = job->totals[METRIC_HUGETLB];
    int64_t used_bytes = add_known(MAX(peak_bytes, job->possible_rss_bytes), hugetlb_bytes);
    int64_t idle_bytes = job->memory_limit_bytes - used_bytes;
    if ((double)used_bytes > input->threshold * (double)job->memory_limit_bytes ||
        idle_bytes < 8 * GIB ||
        (double)idle_bytes * (double)job->wall_ms < (double)(10 * GIB) * MINUTE_MS)
        return false;
    EVIDENCE("It asked for %s of memory and used %s at its peak%s",
             format_bytes(job->memory_limit_bytes).text, format_bytes(peak_bytes).text,
             source_is_batch_system(job->memory_source) ? ", by the scheduler's accounting" : "");
    if (hugetlb_bytes > 0)
        EVIDENCE(", with %s in huge pages", format_bytes(hugetlb_bytes).text);
    EVIDENCE(".");
    REMEDY("Ask for less, and it will wait less in the queue. `jobmon suggest` "
           "works out how much from all its runs.");
    const char *warning = scheduler_named(job->scheduler)->memory_warning;
    if (warning)
        REMEDY(" %s", warning);
    return true;
}

bool find_idle_time(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    int64_t used_ms = MAX(job->wall_ms, job->limited_span_ms);
    if (!job_is_in_batch_system(job) || !shows_whole_need(job) ||
        !job_seems_to_have_finished(job) || job->time_limit_ms <= 0 ||
        (double)used_ms > input->threshold * (double)job->time_limit_ms ||
        job->time_limit_ms - used_ms < 2 * HOUR_MS)
        return false;
    EVIDENCE("It asked for %s and ran for %s", format_duration(job->time_limit_ms).text,
             format_duration(used_ms).text);
    if (job->queue_wait_ms >= MINUTE_MS)
        EVIDENCE(", after %s in the queue", format_duration(job->queue_wait_ms).text);
    EVIDENCE(".");
    REMEDY("Ask for less time, so that the scheduler can start it in a gap between other jobs. "
           "`jobmon suggest` works out how much from all its runs.");
    return true;
}
