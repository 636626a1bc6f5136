/* What Flux's cgroup path and variables say about a job. */
#include "sched/systems.h"

/* [imp-]shell-RANK-ID.service */
void flux_read_path(struct span path, struct job *job)
{
    struct span name = path_name(path);
    span_skip_prefix(&name, "imp-");
    span_skip_prefix(&name, "shell-");
    text_drop_suffix(&name, ".service");
    SPAN_COPY(job->job_id, text_after(name, '-'));
}

/* An id starts with U+0192. In a unit's name or an ASCII locale, that is an f. */
static const char *without_prefix(const char *id)
{
    struct span rest = span_of(id);
    if (!span_skip_prefix(&rest, "\xc6\x92"))
        span_skip_prefix(&rest, "f");
    return rest.start;
}

static bool take_id(struct job *job, const char *variable)
{
    const char *id = variable_text(variable);
    if (!id ||
        (job->job_id[0] && !span_equals(span_of(without_prefix(id)), without_prefix(job->job_id))))
        return false;
    TEXT_COPY(job->job_id, id);
    return true;
}

bool flux_read_environment(struct job *job)
{
    if (!take_id(job, "FLUX_JOB_ID"))
        return take_id(job, "FLUX_ENCLOSING_ID");
    job->ntasks = variable_count("FLUX_JOB_SIZE", 1);
    job->nodes = variable_count("FLUX_JOB_NNODES", 1);
    job->array_index = variable_count("FLUX_JOB_CC", 0);
    return true;
}
