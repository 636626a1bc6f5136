/* What HTCondor's job ad says about a job. */
#include <inttypes.h>
#include <string.h>

#include "sched/job_ad.h"
#include "sched/systems.h"

/* What the slot gave, else what was asked for. A request that is an expression is unknown. */
static int64_t granted(struct span ad, const char *provisioned, const char *requested)
{
    int64_t count = bounded_count(job_ad_text(ad, provisioned), 1);
    return is_known(count) ? count : bounded_count(job_ad_text(ad, requested), 1);
}

static void read_names(struct span ad, struct job *job)
{
    struct span batch = job_ad_text(ad, "JobBatchName");
    struct span node = job_ad_text(ad, "DAGNodeName");
    if (!node.length) {
        SPAN_COPY(job->name, batch.length ? batch : path_name(job_ad_text(ad, "Cmd")));
        return;
    }
    SPAN_COPY(job->name, node);
    /* DAGMan calls the batch FILE.dag+CLUSTER, and the number is new at each run. */
    SPAN_COPY(job->workflow, batch);
    char *plus = strrchr(job->workflow, '+');
    if (plus && is_known(bounded_count(span_of(plus + 1), 0)))
        *plus = '\0';
}

bool htcondor_read_ad(struct span ad, struct job *job)
{
    int64_t cluster = bounded_count(job_ad_text(ad, "ClusterId"), 0);
    int64_t process = bounded_count(job_ad_text(ad, "ProcId"), 0);
    if (!is_known(cluster) || !is_known(process))
        return false;

    TEXT_FORMAT(job->job_id, "%" PRId64 ".%" PRId64, cluster, process);
    if (process > 0 || bounded_count(job_ad_text(ad, "TotalSubmitProcs"), 0) > 1)
        job->array_index = process;
    /* The ad is written before this start is counted. */
    job->attempt = add_known(1, bounded_count(job_ad_text(ad, "NumJobStarts"), 0));
    read_names(ad, job);
    SPAN_COPY(job->cluster, text_before(job_ad_text(ad, "GlobalJobId"), '#'));
    SPAN_COPY(job->user, job_ad_text(ad, "Owner"));
    SPAN_COPY(job->account, job_ad_text(ad, "AcctGroup"));
    int64_t submitted_s = bounded_count(job_ad_text(ad, "QDate"), 1);
    int64_t started_s = bounded_count(job_ad_text(ad, "JobCurrentStartDate"), 1);
    job->submitted_ms = is_known(submitted_s) ? submitted_s * SECOND_MS : UNKNOWN;
    /* For a later attempt, the time since submission includes earlier runs. */
    if (job->attempt == 1 && is_known(submitted_s) && started_s >= submitted_s)
        job->queue_wait_ms = (started_s - submitted_s) * SECOND_MS;

    job->cpus = cpus_of(granted(ad, "CpusProvisioned", "RequestCpus"));
    job->gpus = granted(ad, "GPUsProvisioned", "RequestGPUs");
    int64_t memory_mib = granted(ad, "MemoryProvisioned", "RequestMemory");
    job->memory_limit_bytes = is_known(memory_mib) ? memory_mib * MIB : UNKNOWN;
    job->time_limit_ms = job_ad_time_limit_ms(ad);
    /* Other limits count the transfer of input too, and the wall time is held against the limit. */
    if (is_known(job->time_limit_ms) && is_known(started_s) &&
        job->time_limit_ms / SECOND_MS != job_ad_product(ad, "AllowedExecuteDuration"))
        job->started_ms = started_s * SECOND_MS;
    return true;
}

bool htcondor_read_environment(struct job *job)
{
    AUTO_FREE char *text = variable_file("_CONDOR_JOB_AD");
    return text && htcondor_read_ad(span_of(text), job);
}
