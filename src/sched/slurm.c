/* What Slurm's cgroup path and variables say about a job. */
#include <inttypes.h>
#include <string.h>

#include "base/user.h"
#include "sched/systems.h"

void slurm_read_path(struct span path, struct job *job)
{
    struct span id = path_name(path);
    span_skip_prefix(&id, "job_");
    SPAN_COPY(job->job_id, id);

    /* A build that allows several slurmds on a machine puts the node's name in the path. */
    struct span above = path_name(path_parent(path));
    if (text_drop_suffix(&above, "_slurmstepd.scope")) {
        SPAN_COPY(job->host, above);
    } else if (span_skip_prefix(&above, "uid_")) {
        int64_t uid = bounded_count(above, 0);
        if (is_known(uid))
            user_name((uid_t)uid, job->user, sizeof job->user);
        struct span top = path_name(path_parent(path_parent(path)));
        if (span_skip_prefix(&top, "slurm_"))
            SPAN_COPY(job->host, top);
    }
}

/* From a list such as 4(x2),8. With `node` unknown, it answers only if all nodes have the same. */
static int64_t cpus_in_list(struct span list, int64_t node)
{
    int64_t common = UNKNOWN;
    for (struct span group; span_split(&list, ',', &group);) {
        int64_t cpus = bounded_count(text_before(group, '('), 1);
        struct span times = text_before(text_after(group, 'x'), ')');
        int64_t repeats = times.length ? bounded_count(times, 1) : 1;
        if (!is_known(cpus) || !is_known(repeats))
            return UNKNOWN;
        if (is_known(node)) {
            node -= repeats;
            if (node < 0)
                return cpus;
        } else if (is_known(common) && common != cpus) {
            return UNKNOWN;
        } else {
            common = cpus;
        }
    }
    return common;
}

/* In a step, SLURM_CPUS_ON_NODE (see srun(1)) and SLURM_NODEID are the step's, not the job's. */
static int64_t cpus_on_node(void)
{
    int64_t on_node = variable_count("SLURM_CPUS_ON_NODE", 1);
    const char *list = variable_text("SLURM_JOB_CPUS_PER_NODE");
    int64_t step_nodes = variable_count("SLURM_STEP_NUM_NODES", 1);
    if (!list || (!is_known(step_nodes) && is_known(on_node)))
        return on_node;
    bool step_has_all_nodes = step_nodes == variable_count("SLURM_JOB_NUM_NODES", 1);
    return cpus_in_list(span_of(list),
                        step_has_all_nodes ? variable_count("SLURM_NODEID", 0) : UNKNOWN);
}

static void read_limits(struct job *job)
{
    int64_t cpus = cpus_on_node();
    int64_t node_mib = variable_count("SLURM_MEM_PER_NODE", 1);
    int64_t cpu_mib = variable_count("SLURM_MEM_PER_CPU", 1);
    if (!is_known(node_mib) && is_known(cpu_mib) && is_known(cpus) && cpu_mib <= UINT32_MAX / cpus)
        node_mib = cpu_mib * cpus;
    job->memory_limit_bytes = is_known(node_mib) ? node_mib * MIB : UNKNOWN;
    job->cpus = cpus_of(cpus);
    job->nodes = variable_count("SLURM_JOB_NUM_NODES", 1);

    int64_t start_s = variable_count("SLURM_JOB_START_TIME", 1);
    int64_t end_s = variable_count("SLURM_JOB_END_TIME", 1);
    if (!is_known(start_s))
        return;
    job->started_ms = start_s * SECOND_MS;
    /* A job without a limit is given a year. */
    if (end_s > start_s && (end_s - start_s) * SECOND_MS < 365 * DAY_MS)
        job->time_limit_ms = (end_s - start_s) * SECOND_MS;
}

bool slurm_read_environment(struct job *job)
{
    const char *id = variable_text("SLURM_JOB_ID");
    if (!id)
        id = variable_text("SLURM_JOBID");
    /* A directory named s... holds no job id, so there is nothing to check the variable against. */
    if (!id || (job->job_id[0] != 's' && !id_agrees(job, id)))
        return false;
    TEXT_COPY(job->job_id, id);

    int64_t array = variable_count("SLURM_ARRAY_JOB_ID", 1);
    int64_t index = variable_count("SLURM_ARRAY_TASK_ID", 0);
    if (is_known(array) && is_known(index)) {
        TEXT_COPY(job->raw_job_id, id);
        TEXT_FORMAT(job->job_id, "%" PRId64 "_%" PRId64, array, index);
        job->array_index = index;
    }
    job->attempt = add_known(1, variable_count("SLURM_RESTART_COUNT", 0));
    read_limits(job);
    return true;
}

enum watched_process slurm_read_step(struct span below)
{
    /*
     * Steps such as batch and extern have ids above SLURM_MAX_NORMAL_STEP_ID (Slurm's
     * slurm/slurm.h). A batch script may also inherit an id from the step that submitted it.
     */
    const int64_t first_special_step = 0xfffffff0;
    int64_t step = variable_count("SLURM_STEP_ID", 0);
    if (!is_known(step) || step >= first_special_step || span_skip_prefix(&below, "/step_batch"))
        return WATCHED_UNKNOWN;
    const char *context = variable_text("SLURM_SCRIPT_CONTEXT");
    return context && strcmp(context, "prolog_task") == 0 ? WATCHED_EACH_STEP : WATCHED_TASK;
}
