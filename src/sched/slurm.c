/* What Slurm's cgroup path and variables say about a job. */
#include "sched/slurm.h"

#include <inttypes.h>
#include <string.h>

#include "base/user.h"
#include "sched/hostlist.h"
#include "sched/scheduler.h"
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

/* Takes the next item off a list of counts for each node, such as 4(x2),8. */
static bool next_count(struct span *list, int64_t *count, int64_t *nodes)
{
    struct span item;
    if (!span_split(list, ',', &item))
        return false;
    struct span times = text_before(text_after(item, 'x'), ')');
    *nodes = times.length ? bounded_count(times, 1) : 1;
    *count = is_known(*nodes) ? bounded_count(text_before(item, '('), 1) : UNKNOWN;
    return true;
}

/* With `node` unknown, it answers only if all nodes have the same. */
static int64_t count_on_node(struct span list, int64_t node)
{
    int64_t common = UNKNOWN;
    for (int64_t count, nodes; next_count(&list, &count, &nodes);) {
        if (!is_known(count))
            return UNKNOWN;
        if (is_known(node)) {
            node -= nodes;
            if (node < 0)
                return count;
        } else if (is_known(common) && common != count) {
            return UNKNOWN;
        } else {
            common = count;
        }
    }
    return common;
}

static int64_t count_on_all_nodes(struct span list)
{
    int64_t sum = 0;
    for (int64_t count, nodes; next_count(&list, &count, &nodes);) {
        if (!is_known(count) || count > (UINT32_MAX - sum) / nodes)
            return UNKNOWN;
        sum += count * nodes;
    }
    return sum;
}

/*
 * Each component of a heterogeneous job is a job to Slurm. Its variables end in its number, while
 * the plain ones describe the first component, or a step across all of them.
 */
enum {
    NO_COMPONENT = -1,
    UNKNOWN_COMPONENT = -2,
    MAX_COMPONENTS = 128, /* Slurm's own limit */
};

struct variable_name {
    char text[64];
};

static struct variable_name name_in(int component, const char *name)
{
    struct variable_name result;
    if (component == NO_COMPONENT)
        TEXT_COPY(result.text, name);
    else
        TEXT_FORMAT(result.text, "%s_HET_GROUP_%d", name, component);
    return result;
}

static const char *text_in(int component, const char *name)
{
    return variable_text(name_in(component, name).text);
}

static int64_t count_in(int component, const char *name)
{
    return variable_count(name_in(component, name).text, 1);
}

static bool is_in_step(void)
{
    return variable_text("SLURM_STEP_NUM_NODES") != NULL;
}

/* From Slurm 26.05, a job's directory has a name such as s5K1KKYAYG5D00, and no job id. */
static bool path_is_opaque(const struct job *job)
{
    return job->job_id[0] == 's';
}

/* The component that the path names, else the only one that has this node. */
static int find_component(const struct job *job, const char *id)
{
    const char *first_id = text_in(0, "SLURM_JOB_ID");
    /* These variables may be those of the job that submitted this one. */
    if (!first_id || strcmp(first_id, id) != 0)
        return NO_COMPONENT;
    bool path_has_id = job->job_id[0] && !path_is_opaque(job);
    if (!path_has_id && !is_in_step())
        return 0;
    const char *node = variable_text("SLURMD_NODENAME");
    int64_t size = variable_count("SLURM_HET_SIZE", 1); /* --all-nodes drops it */
    int64_t count = is_known(size) ? MIN(size, MAX_COMPONENTS) : MAX_COMPONENTS;
    int found = UNKNOWN_COMPONENT, matches = 0;
    for (int component = 0; component < count; component++) {
        const char *own_id = text_in(component, "SLURM_JOB_ID");
        const char *nodes = text_in(component, "SLURM_JOB_NODELIST");
        if (own_id &&
            (path_has_id ? id_agrees(job, own_id)
                         : node && nodes && hostlist_has(span_of(nodes), span_of(node)))) {
            found = component;
            matches++;
        }
    }
    if (matches == 1)
        return found;
    /* Without a directory, nothing else would name the job. */
    return job->job_id[0] ? UNKNOWN_COMPONENT : 0;
}

/* In a step, SLURM_CPUS_ON_NODE (see srun(1)) and SLURM_NODEID are the step's, not the job's. */
static int64_t cpus_on_node(int component)
{
    int64_t on_node = variable_count("SLURM_CPUS_ON_NODE", 1);
    const char *list = text_in(component, "SLURM_JOB_CPUS_PER_NODE");
    if (!list || (!is_in_step() && is_known(on_node)))
        return on_node;
    bool step_has_all_nodes =
        component == NO_COMPONENT &&
        variable_count("SLURM_STEP_NUM_NODES", 1) == variable_count("SLURM_JOB_NUM_NODES", 1);
    return count_on_node(span_of(list),
                         step_has_all_nodes ? variable_count("SLURM_NODEID", 0) : UNKNOWN);
}

/* In a step, the count is the step's, and the job's list is that of the script's node. */
static int64_t gpus_on_node(int64_t nodes)
{
    bool list_is_of_this_node = !is_in_step() || nodes == 1;
    const char *list = list_is_of_this_node ? variable_text("SLURM_JOB_GPUS") : NULL;
    return MAX(variable_count("SLURM_GPUS_ON_NODE", 1), scheduler_count_gpus(list));
}

/* A job asks for memory in one way. A second is its submitter's, and nothing says which is which.
 */
static int64_t memory_limit_bytes(int component, int64_t cpus)
{
    int64_t node_mib = count_in(component, "SLURM_MEM_PER_NODE");
    int64_t cpu_mib = count_in(component, "SLURM_MEM_PER_CPU");
    int64_t gpu_mib = count_in(component, "SLURM_MEM_PER_GPU");
    if (is_known(node_mib) + is_known(cpu_mib) + is_known(gpu_mib) != 1)
        return UNKNOWN;
    if (is_known(cpu_mib) && is_known(cpus) && cpu_mib <= UINT32_MAX / cpus)
        node_mib = cpu_mib * cpus;
    return is_known(node_mib) ? node_mib * MIB : UNKNOWN;
}

/* A job that asks for no number of tasks keeps its submitter's. The list is always its own. */
static int64_t task_count(int component)
{
    int64_t tasks = count_in(component, "SLURM_NTASKS");
    const char *list = text_in(component, "SLURM_TASKS_PER_NODE");
    if (!list)
        return tasks;
    int64_t listed = count_on_all_nodes(span_of(list));
    /* With --ntasks-per-node alone, some versions set no SLURM_NTASKS. */
    int64_t on_each_node = count_in(component, "SLURM_NTASKS_PER_NODE");
    bool is_asked_by_node =
        is_known(on_each_node) && on_each_node == count_on_node(span_of(list), UNKNOWN);
    return listed == tasks || is_asked_by_node ? listed : UNKNOWN;
}

static void read_names(struct job *job, int component)
{
    VARIABLE_COPY(job->name, name_in(component, "SLURM_JOB_NAME").text);
    VARIABLE_COPY(job->account, name_in(component, "SLURM_JOB_ACCOUNT").text);
    VARIABLE_COPY(job->partition, name_in(component, "SLURM_JOB_PARTITION").text);
    VARIABLE_COPY(job->qos, name_in(component, "SLURM_JOB_QOS").text);
}

static void read_request(struct job *job, int component)
{
    read_names(job, NO_COMPONENT);
    if (component != NO_COMPONENT)
        read_names(job, component);
    int64_t cpus = cpus_on_node(component);
    job->cpus = cpus_of(cpus);
    job->memory_limit_bytes = memory_limit_bytes(component, cpus);
    /* Where that limit is unknown, this may be the submitter's: target/grant.c checks it. */
    int64_t cpu_mib = count_in(component, "SLURM_MEM_PER_CPU");
    job->memory_per_cpu_bytes = is_known(cpu_mib) ? cpu_mib * MIB : UNKNOWN;
    job->nodes = count_in(component, "SLURM_JOB_NUM_NODES");
    job->gpus = gpus_on_node(job->nodes);
    job->ntasks = task_count(component);
}

static void read_times(struct job *job)
{
    int64_t start_s = variable_count("SLURM_JOB_START_TIME", 1);
    int64_t end_s = variable_count("SLURM_JOB_END_TIME", 1);
    if (!is_known(start_s))
        return;
    job->started_ms = start_s * SECOND_MS;
    if (is_known(end_s))
        job->time_limit_ms = slurm_time_limit_ms((end_s - start_s) * SECOND_MS);
}

static bool path_agrees(const struct job *job, const char *id)
{
    const char *opaque_name = variable_text("SLURM_JOB_SLUID");
    return path_is_opaque(job) ? !opaque_name || strcmp(opaque_name, job->job_id) == 0
                               : id_agrees(job, id);
}

/* The array's variables may be the submitter's. Only the raw id shows that, when rows are merged.
 */
static void read_id(struct job *job, int component, const char *id)
{
    int64_t array = variable_count("SLURM_ARRAY_JOB_ID", 1);
    int64_t index = variable_count("SLURM_ARRAY_TASK_ID", 0);
    if (component == NO_COMPONENT && is_known(array) && is_known(index)) {
        TEXT_COPY(job->raw_job_id, id);
        TEXT_FORMAT(job->job_id, "%" PRId64 "_%" PRId64, array, index);
        job->array_index = index;
        return;
    }
    if (path_is_opaque(job))
        TEXT_COPY(job->raw_job_id, job->job_id);
    TEXT_COPY(job->job_id, id);
}

bool slurm_read_environment(struct job *job)
{
    const char *id = variable_text("SLURM_JOB_ID");
    if (!id)
        id = variable_text("SLURM_JOBID");
    int component = id ? find_component(job, id) : UNKNOWN_COMPONENT;
    if (component == UNKNOWN_COMPONENT)
        return false;
    if (component != NO_COMPONENT)
        id = text_in(component, "SLURM_JOB_ID");
    if (!path_agrees(job, id))
        return false;
    read_id(job, component, id);
    job->attempt = add_known(1, variable_count("SLURM_RESTART_COUNT", 0));
    read_request(job, component);
    read_times(job);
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
