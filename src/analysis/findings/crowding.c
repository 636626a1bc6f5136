/* Findings about threads that wait for each other's CPUs. */
#include "analysis/findings/rules.h"

#include <inttypes.h>

#include "analysis/job_facts.h"

enum {
    /* A pipeline of three programs on one CPU is nothing to change. */
    FEWEST_EXTRA_THREADS = 3
};

static void describe_crowd(const struct job *job, struct finding *finding)
{
    EVIDENCE("For %s, %s of its run, %" PRId64 " threads were ready to run on %s%" PRId64 " CPU%s",
             format_duration(job->crowded_ms).text,
             format_percent(fmin((double)job->crowded_ms / (double)job->wall_ms, 1)).text,
             job->crowded_threads, is_known(job->pinned_from_cpus) ? "only " : "",
             job->crowded_cpus, job->crowded_cpus == 1 ? "" : "s");
    if (job->nodes_seen > 1)
        EVIDENCE(" of one node");
}

static void describe_wait(const struct job *job, struct finding *finding)
{
    if (job->crowded_wait_share > 0 && job->crowded_wait_share <= 1)
        EVIDENCE(" They spent %s of their time waiting for a CPU.",
                 format_percent(job->crowded_wait_share).text);
}

bool find_bad_pinning(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    if (!is_known(job->pinned_from_cpus) || !job_was_crowded(job, input->threshold))
        return false;
    describe_crowd(job, finding);
    EVIDENCE(": they were pinned there, though it had %" PRId64 ".", job->pinned_from_cpus);
    describe_wait(job, finding);
    REMEDY(
        "Give each thread a CPU of its own. Check OMP_PLACES, OMP_PROC_BIND and any taskset, and "
        "how the launcher binds: `srun --cpus-per-task=THREADS`, or `mpiexec --bind-to none`.");
    return true;
}

bool find_oversubscription(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    if (is_known(job->pinned_from_cpus) || !job_was_crowded(job, CROWDED_SHARE) ||
        !reaches_share(job->crowded_threads, input->threshold, job->crowded_cpus) ||
        job->crowded_threads - job->crowded_cpus < FEWEST_EXTRA_THREADS)
        return false;
    describe_crowd(job, finding);
    EVIDENCE(".");
    describe_wait(job, finding);
    REMEDY("Run %" PRId64
           " at a time, or ask for more CPUs. For one program, set OMP_NUM_THREADS=%" PRId64
           " or its own option for threads. For several processes that each start threads, "
           "divide that among them.",
           job->crowded_cpus, job->crowded_cpus);
    return true;
}
