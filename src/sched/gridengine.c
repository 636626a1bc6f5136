/* What Grid Engine's cgroup path and variables say about a job. */
#include <inttypes.h>

#include "sched/systems.h"

/* JOB.TASK, or PREFIX.JOB[.TASK].scope */
void gridengine_read_path(struct span path, struct job *job)
{
    struct span id = path_name(path);
    if (text_drop_suffix(&id, ".scope"))
        id = text_after(id, '.');
    SPAN_COPY(job->job_id, id);
}

bool gridengine_read_environment(struct job *job)
{
    /* Many programs set a JOB_ID. */
    const char *id = variable_text("JOB_ID");
    bool is_grid_engine = job->job_id[0] || variable_text("SGE_TASK_ID") ||
                          variable_text("SGE_JOB_SPOOL_DIR") || variable_text("NSLOTS");
    if (!id || !is_grid_engine || !id_agrees(job, id))
        return false;

    job->array_index = variable_count("SGE_TASK_ID", 0);
    if (is_known(job->array_index))
        TEXT_FORMAT(job->job_id, "%s.%" PRId64, id, job->array_index);
    else
        TEXT_COPY(job->job_id, id);
    /* It says only whether the job ran before, not how often. */
    job->attempt = is_known(variable_count("RESTARTED", 1)) ? 2 : 1;
    job->nodes = variable_count("NHOSTS", 1);
    if (job->nodes <= 1) /* the slots are those of all hosts */
        job->cpus = cpus_of(variable_count("NSLOTS", 1));
    return true;
}
