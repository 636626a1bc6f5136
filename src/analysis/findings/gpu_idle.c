/* Findings about GPUs that a job left idle, wholly or for most of the time. */
#include "analysis/findings/rules.h"

#include <inttypes.h>

#include "analysis/gpu_facts.h"
#include "model/gpu_use.h"

/* The smallest slice of an 80 GB card has a seventh of its cores, and a little under 10 GiB. */
static const double SLICE_UTILISATION = 0.15;
static const int64_t SLICE_BYTES = 9 * GIB;

/* A brief run that was cut short may not have got as far as its GPUs. */
static bool shows_gpu_need(const struct job *job)
{
    if (job->gpus <= 0 || job->step[0] || reaches_share(job->stalled_ms, 0.5, job->wall_ms) ||
        reaches_share(job->totals[METRIC_UNSAMPLED], 0.25, job->wall_ms))
        return false;
    return job->wall_ms >= (job_seems_to_have_finished(job) ? 10 * SECOND_MS : 5 * MINUTE_MS);
}

/* Without the parts, a row of several nodes gives only the most that it can have used. */
static int64_t gpus_used(const struct rule_input *input)
{
    const struct job *job = input->job;
    if (!is_known(job->totals[METRIC_GPU_BUSY]))
        return job->gpus == 1 && job->gpu_peak_percent == 0 ? 0 : UNKNOWN;
    struct gpu_use use = gpu_use_of(input->parts);
    if (use.listed >= job->gpus && is_known(use.used))
        return use.used;
    if (is_known(job->gpus_used))
        return job_gpus_needed(job);
    return gpu_did_work(job->totals[METRIC_GPU_BUSY], job->wall_ms) ? job->gpus : 0;
}

/* What to write in order to get so many on each node, in brackets; or "". */
static struct label request_for(const struct job *job, int64_t gpus)
{
    static const struct {
        const char *scheduler, *lead;
    } requests[] = {
        {"slurm", "--gres=gpu:"},
        {"pbs", "ngpus="},
        {"lsf", "-gpu num="},
        {"htcondor", "request_GPUs = "},
    };
    struct label label = {""};
    for (size_t i = 0; i < ARRAY_LENGTH(requests); i++) {
        if (strcmp(job->scheduler, requests[i].scheduler) == 0)
            TEXT_FORMAT(label.text, " (`%s%" PRId64 "`)", requests[i].lead, gpus);
    }
    return label;
}

static struct label time_of(const struct job *job, double gpus)
{
    return format_duration((int64_t)fmin(gpus * (double)job->wall_ms, 0x1p62));
}

static void explain_unused(const struct job *job, struct finding *finding)
{
    if (job->gpus == 1)
        EVIDENCE("It had a GPU for %s and did not use it", format_duration(job->wall_ms).text);
    else
        EVIDENCE("It had %" PRId64 " GPUs for %s and used none of them", job->gpus,
                 format_duration(job->wall_ms).text);
    EVIDENCE(is_known(job->totals[METRIC_GPU_BUSY]) ? "." : " at any of the scheduler's polls.");
    if (job->totals[METRIC_GPU_MEMORY] >= 64 * MIB)
        EVIDENCE(" It held %s of GPU memory.", format_bytes(job->totals[METRIC_GPU_MEMORY]).text);
    REMEDY("Check that the program was built for GPUs, and is told to use them. If it needs none, "
           "remove the request%s.",
           job->nodes_seen > 1 ? "" : request_for(job, job->gpus).text);
}

bool find_idle_gpus(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    int64_t used = shows_gpu_need(job) ? gpus_used(input) : UNKNOWN;
    if (!is_known(used) || used >= job->gpus)
        return false;
    if (!used) {
        explain_unused(job, finding);
        return true;
    }
    int64_t nodes = MAX(job->nodes_seen, 1);
    int64_t on_each = nodes > 1 ? job->gpus_used : used;
    EVIDENCE("It had %" PRId64 " GPUs and used %s%" PRId64
             " of them, which left %s of GPU time idle.",
             job->gpus, nodes > 1 && !input->parts->count ? "at most " : "", used,
             time_of(job, (double)(job->gpus - used)).text);
    if (on_each <= 0 || on_each >= job->gpus / nodes)
        REMEDY("Some nodes used all their GPUs and others did not. Check that a task is started "
               "for each GPU on every node, or ask for fewer nodes.");
    else
        REMEDY("Ask for %" PRId64 " GPU%s%s%s, or start the program so that it uses them all: most "
               "use only the first unless told otherwise.",
               on_each, on_each > 1 ? "s" : "", nodes > 1 ? " on each node" : "",
               request_for(job, on_each).text);
    return true;
}

static void describe_utilisation(int64_t used, double utilisation, struct finding *finding)
{
    if (used == 1)
        EVIDENCE("The GPU that it used was");
    else
        EVIDENCE("The %" PRId64 " GPUs that it used were", used);
    EVIDENCE(" busy for %s of its run", format_percent(utilisation).text);
}

bool find_gpu_starvation(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    int64_t used = shows_gpu_need(job) ? gpus_used(input) : UNKNOWN;
    /* On a shared GPU, what it waits for may be the other jobs. */
    if (!job_starves_gpus(job, used, input->threshold) || gpu_use_of(input->parts).has_shared)
        return false;
    describe_utilisation(used, job_utilisation_of(job, used), finding);
    EVIDENCE(", while its %g CPU%s at %s.", job->cpus, job->cpus > 1 ? "s were" : " was",
             format_percent(job_cpu_efficiency(job)).text);
    int64_t nodes = MAX(job->nodes_seen, 1);
    double more = 2 * ceil(job->cpus / (double)nodes);
    char line[60] = "";
    if (strcmp(job->scheduler, "slurm") == 0 && nodes == 1 && job->ntasks <= 1)
        TEXT_FORMAT(line, " (`--cpus-per-task=%.0f`)", more);
    REMEDY("The GPU probably waits for the CPUs. Try %.0f CPUs%s%s, and raise the number of "
           "workers that load its data to match.",
           more, nodes > 1 ? " on each node" : "", line);
    return true;
}

static bool would_fit_a_slice(const struct rule_input *input, int64_t used, double utilisation)
{
    const struct job *job = input->job;
    int64_t bytes = job->totals[METRIC_GPU_MEMORY];
    int64_t limit_bytes = job->gpu_memory_limit_bytes;
    /* A small GPU may be a slice already, and a job that has not finished may yet need more. */
    return used == 1 && utilisation <= SLICE_UTILISATION && bytes > 0 && bytes <= SLICE_BYTES &&
           limit_bytes >= 2 * SLICE_BYTES && !gpu_use_of(input->parts).has_slice &&
           job_seems_to_have_finished(job);
}

bool find_low_gpu_use(const struct rule_input *input, struct finding *finding)
{
    const struct job *job = input->job;
    if (!shows_gpu_need(job) || gpu_use_of(input->parts).has_shared)
        return false;
    int64_t used = gpus_used(input);
    /* A mean is no higher than the peak. */
    bool is_peak = !is_known(used) && job->gpus == 1 && job->gpu_peak_percent > 0;
    double utilisation =
        is_peak ? (double)job->gpu_peak_percent / 100 : job_utilisation_of(job, used);
    if (!(utilisation <= input->threshold))
        return false;
    if (is_peak)
        EVIDENCE("Its GPU was never over %s busy at the scheduler's polls",
                 format_percent(utilisation).text);
    else
        describe_utilisation(used, utilisation, finding);
    if (is_known(job->totals[METRIC_GPU_MEMORY]))
        EVIDENCE(", with at most %s of memory in use%s",
                 format_bytes(job->totals[METRIC_GPU_MEMORY]).text, used > 1 ? " on each" : "");
    EVIDENCE(".");
    if (would_fit_a_slice(input, used, utilisation))
        REMEDY("It would fit a MIG slice of 10 GB%s, or a shared GPU, if the site has those. Else "
               "give the GPU more at a time, such as larger batches.",
               strcmp(job->scheduler, "slurm") == 0 ? " (such as `--gres=gpu:1g.10gb:1`)" : "");
    else
        REMEDY("Give the GPU more at a time: larger batches, or more workers that load its data. "
               "Move any long stage that does not use it into a job without GPUs.");
    return true;
}
