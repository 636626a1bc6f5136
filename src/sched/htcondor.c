/* What HTCondor's job ad says about a job. */
#include <inttypes.h>

#include "sched/systems.h"

/* The value in a line `Name = value`, without its quotes; or nothing. */
static struct span attribute(const char *ad, const char *name)
{
    struct span rest = span_of(ad);
    for (struct span line; span_split(&rest, '\n', &line);) {
        if (!span_equals_ignoring_case(span_trim(text_before(line, '=')), name))
            continue;
        struct span value = span_trim(text_after(line, '='));
        if (span_skip_prefix(&value, "\""))
            text_drop_suffix(&value, "\"");
        return value;
    }
    return span_of("");
}

/* What the slot gave, else what was asked for. A request that is an expression is unknown. */
static int64_t granted(const char *ad, const char *provisioned, const char *requested)
{
    int64_t count = bounded_count(attribute(ad, provisioned), 1);
    return is_known(count) ? count : bounded_count(attribute(ad, requested), 1);
}

bool htcondor_read_environment(struct job *job)
{
    AUTO_FREE char *ad = variable_file("_CONDOR_JOB_AD");
    if (!ad)
        return false;
    int64_t cluster = bounded_count(attribute(ad, "ClusterId"), 0);
    int64_t process = bounded_count(attribute(ad, "ProcId"), 0);
    if (!is_known(cluster) || !is_known(process))
        return false;

    TEXT_FORMAT(job->job_id, "%" PRId64 ".%" PRId64, cluster, process);
    if (process > 0 || bounded_count(attribute(ad, "TotalSubmitProcs"), 0) > 1)
        job->array_index = process;
    /* The ad is written before this start is counted. */
    job->attempt = add_known(1, bounded_count(attribute(ad, "NumJobStarts"), 0));
    struct span name = attribute(ad, "JobBatchName");
    SPAN_COPY(job->name, name.length ? name : path_name(attribute(ad, "Cmd")));
    SPAN_COPY(job->cluster, text_before(attribute(ad, "GlobalJobId"), '#'));
    SPAN_COPY(job->user, attribute(ad, "Owner"));
    SPAN_COPY(job->account, attribute(ad, "AcctGroup"));
    int64_t submitted_s = bounded_count(attribute(ad, "QDate"), 1);
    int64_t started_s = bounded_count(attribute(ad, "JobCurrentStartDate"), 1);
    job->submitted_ms = is_known(submitted_s) ? submitted_s * SECOND_MS : UNKNOWN;
    /* For a later attempt, the time since submission includes earlier runs. */
    if (job->attempt == 1 && is_known(submitted_s) && started_s >= submitted_s)
        job->queue_wait_ms = (started_s - submitted_s) * SECOND_MS;

    job->cpus = cpus_of(granted(ad, "CpusProvisioned", "RequestCpus"));
    int64_t memory_mib = granted(ad, "MemoryProvisioned", "RequestMemory");
    job->memory_limit_bytes = is_known(memory_mib) ? memory_mib * MIB : UNKNOWN;
    int64_t limit_s = bounded_count(attribute(ad, "AllowedExecuteDuration"), 1);
    job->time_limit_ms = is_known(limit_s) ? limit_s * SECOND_MS : UNKNOWN;
    return true;
}
