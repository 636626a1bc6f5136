/* What Grid Engine's cgroup path, variables and spool say about a job. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "sched/gridengine_spool.h"
#include "sched/systems.h"

/* JOB.TASK, PREFIX.JOB[.TASK].scope, or for a parallel job PREFIX-jobs-JOB[.TASK].slice */
void gridengine_read_path(struct span path, struct job *job)
{
    struct span id = path_name(path);
    if (text_drop_suffix(&id, ".scope"))
        id = text_after(id, '.');
    else if (text_drop_suffix(&id, ".slice"))
        while (memchr(id.start, '-', id.length))
            id = text_after(id, '-');
    SPAN_COPY(job->job_id, id);
}

static bool path_in_spool(char path[PATH_MAX], const char *name)
{
    const char *folder = variable_text("SGE_JOB_SPOOL_DIR");
    return folder && text_format(path, PATH_MAX, "%s/%s", folder, name);
}

/* The text of the job's `config`, for the caller to free; or NULL. */
static char *read_config(void)
{
    char path[PATH_MAX];
    return path_in_spool(path, "config") ? job_file(path, NULL) : NULL;
}

/* A parallel job's further tasks have folders of their own, inside the job's. */
static bool is_further_task(struct span config)
{
    return setting_text(config, "pe_task_id").length > 0;
}

static int64_t time_limit_ms(struct span config, int64_t id, int64_t task)
{
    char name[80], path[PATH_MAX];
    size_t length = 0;
    TEXT_FORMAT(name, "%s../../jobs/%02" PRId64 "/%04" PRId64 "/%04" PRId64 ".%" PRId64,
                is_further_task(config) ? "../" : "", id / 100000000, id / 10000 % 10000,
                id % 10000, MAX(task, 1));
    AUTO_FREE char *bytes = path_in_spool(path, name) ? job_file(path, &length) : NULL;
    return bytes ? gridengine_time_limit_ms(config, (struct span){bytes, length}) : UNKNOWN;
}

static void read_limits(struct job *job)
{
    AUTO_FREE char *text = read_config();
    struct span config = span_of(text ? text : "");
    int64_t id = bounded_count(setting_text(config, "job_id"), 1);
    if (!is_known(id) || id != variable_count("JOB_ID", 1))
        return;
    int64_t slots = bounded_count(setting_text(config, "host_slots"), 1);
    if (is_known(slots))
        job->cpus = cpus_of(slots);
    job->memory_limit_bytes = gridengine_memory_limit_bytes(config);
    if (is_known(job->memory_limit_bytes))
        job->memory_per_cpu_bytes = job->memory_limit_bytes / MAX(slots, 1);
    job->time_limit_ms = time_limit_ms(config, id, job->array_index);
}

/* The daemon writes `config` anew before each run. */
int64_t gridengine_attempt_start_ms(void)
{
    char path[PATH_MAX];
    struct stat file;
    AUTO_FREE char *config = read_config();
    if (!config || is_further_task(span_of(config)) || !path_in_spool(path, "config") ||
        stat(path, &file) < 0)
        return UNKNOWN;
    return file.st_mtim.tv_sec * SECOND_MS + file.st_mtim.tv_nsec / 1000000;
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
    /* The slots are those of all hosts. On one, they may as well be for threads. */
    if (job->nodes > 1)
        job->ntasks = variable_count("NSLOTS", 1);
    else
        job->cpus = cpus_of(variable_count("NSLOTS", 1));
    /* With -V, a serial job has the PE of the job that submitted it. */
    if (variable_count("NSLOTS", 1) > 1)
        VARIABLE_COPY(job->parallel_environment, "PE");
    read_limits(job);
    return true;
}

bool gridengine_slots_are_ranks(const struct job *job)
{
    const char *environment = job->parallel_environment;
    return strcasestr(environment, "mpi") || strcasestr(environment, "orte");
}
