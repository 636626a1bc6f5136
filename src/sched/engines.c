/* What the workflow engines say about a task. They add to what the batch system said. */
#include "sched/engines.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "sched/scheduler.h"
#include "sched/systems.h"

enum {
    HEADER_SIZE = 4096
};

/* The start of a file in a folder, or nothing. */
static struct span read_header(const char *folder, const char *name, char header[HEADER_SIZE])
{
    char path[PATH_MAX];
    AUTO_CLOSE int fd = folder && TEXT_FORMAT(path, "%s/%s", folder, name)
                            ? file_open_regular_at(AT_FDCWD, path)
                            : -1;
    ssize_t length = fd < 0 ? -1 : read(fd, header, HEADER_SIZE);
    return (struct span){header, (size_t)MAX(length, 0)};
}

/* The rest of the first line that starts with `prefix`, or nothing. */
static struct span line_after(struct span text, const char *prefix)
{
    for (struct span line; span_split(&text, '\n', &line);) {
        if (span_skip_prefix(&line, prefix))
            return span_trim(line);
    }
    return span_of("");
}

/* A job that a task submits has the task's variables. Cylc notes which job it submitted itself. */
static bool cylc_submitted_another_job(const struct job *job)
{
    char header[HEADER_SIZE], id[JOB_TEXT_SIZE];
    const char *folder = job->job_id[0] ? variable_text("CYLC_TASK_LOG_DIR") : NULL;
    struct span status = read_header(folder, "job.status", header);
    SPAN_COPY(id, line_after(status, "CYLC_JOB_ID="));
    /* All components of a heterogeneous job have the first one's id in their variables. */
    const char *first_id = variable_text("SLURM_JOB_ID");
    return id[0] && scheduler_of_cylc_runner(line_after(status, "CYLC_JOB_RUNNER_NAME=")) &&
           !id_agrees(job, id) && !(first_id && strcmp(first_id, id) == 0);
}

void cylc_name_task(struct job *job, const char *cycle, const char *name)
{
    TEXT_COPY(job->cycle, cycle);
    TEXT_COPY(job->name, name);
    TEXT_COPY(job->family, name);
    TEXT_FORMAT(job->workflow_task, "%s/%s", cycle, name);
    /* A workflow may cycle for years, and its cycles follow each other as other jobs' runs do. */
    TEXT_FORMAT(job->workflow_run, "%s %s", cycle, job->workflow);
}

struct cylc_script cylc_read_script(const char *folder)
{
    char buffer[HEADER_SIZE];
    struct span header = read_header(folder, "job", buffer);
    struct cylc_script script;
    SPAN_COPY(script.workflow, line_after(header, "# Workflow: "));
    /* In seconds, such as 60.0. Cylc drops the fraction when it applies the limit. */
    struct span limit = text_before(line_after(header, "# Execution time limit: "), '.');
    int64_t seconds = bounded_count(limit, 1);
    script.time_limit_ms = is_known(seconds) ? seconds * SECOND_MS : UNKNOWN;
    return script;
}

bool cylc_read_environment(struct job *job)
{
    const char *cycle = variable_text("CYLC_TASK_CYCLE_POINT");
    const char *name = variable_text("CYLC_TASK_NAME");
    if (!cycle || !name || cylc_submitted_another_job(job))
        return false;
    VARIABLE_COPY(job->workflow, "CYLC_SUITE_NAME"); /* Cylc 7 */
    VARIABLE_COPY(job->workflow, "CYLC_WORKFLOW_ID");
    cylc_name_task(job, cycle, name);
    variable_read_column("CYLC_TASK_SUBMIT_NUMBER", job, COLUMN_attempt);
    if (!is_known(job->time_limit_ms))
        job->time_limit_ms = cylc_read_script(variable_text("CYLC_TASK_LOG_DIR")).time_limit_ms;
    if (!job->job_id[0])
        TEXT_COPY(job->job_id, job->workflow_task);
    return true;
}

/* From the header of a task's wrapper, in the newer form or the older; or nothing. */
static struct span nextflow_task(struct span header)
{
    struct span name = line_after(header, "### name: '");
    return text_drop_suffix(&name, "'") ? name : line_after(header, "# NEXTFLOW TASK: ");
}

/* A job that a task submits starts in the task's folder. The wrapper names the task's own job. */
static bool nextflow_named_another_job(struct span header)
{
    const char *own_name = variable_text("SLURM_JOB_NAME");
    bool has_name = false;
    for (struct span line; own_name && span_split(&header, '\n', &line);) {
        if (!span_skip_prefix(&line, "#SBATCH") ||
            !(span_contains(line, " -J") || span_contains(line, " --job-name")))
            continue;
        if (span_contains(line, own_name))
            return false;
        has_name = true;
    }
    return has_name;
}

/* "ALIGN (s1)" is one run of the process ALIGN, with the tag s1. */
static void nextflow_name_task(struct job *job, struct span task)
{
    struct error no_room;
    struct span tag = text_after(task, ' ');
    SPAN_COPY(job->workflow_task, task);
    SPAN_COPY(job->name, text_before(task, ' '));
    TEXT_COPY(job->family, job->name);
    if (span_skip_prefix(&tag, "(") && text_drop_suffix(&tag, ")"))
        (void)tags_set(&job->tags, span_of("tag"), tag, &no_room);
}

/* `beforeScript` runs in the task's folder, before Nextflow has set any variable. */
bool nextflow_read_environment(struct job *job)
{
    /* By `afterScript`, Nextflow's own variable may name a scratch folder. */
    const char *folder = variable_text("NXF_TASK_FOLDER");
    folder = folder ? folder : variable_text("NXF_TASK_WORKDIR");
    folder = folder ? folder : ".";
    char buffer[HEADER_SIZE], path[PATH_MAX];
    struct span header = read_header(folder, ".command.run", buffer);
    struct span task = nextflow_task(header);
    if (task.length == 0 || nextflow_named_another_job(header))
        return false;
    nextflow_name_task(job, task);
    /* Tasks are in WORK/ab/cdef. Taking several runs for one only makes advice more careful. */
    if (realpath(folder, path))
        SPAN_COPY(job->workflow_run, path_parent(path_parent(span_of(path))));

    /* The recipe in docs/engines.md sets these. */
    VARIABLE_COPY(job->workflow, "NXF_WORKFLOW_NAME");
    VARIABLE_COPY(job->workflow_run, "NXF_WORKFLOW_RUN");
    variable_read_column("NXF_TASK_ATTEMPT", job, COLUMN_attempt);
    if (!job->job_id[0])
        VARIABLE_COPY(job->job_id, "NXF_TASK_PID");
    return true;
}

/* The recipe leaves these out for a rule that has a batch job to itself, whose grant counts. */
static void snakemake_read_request(struct job *job)
{
    int64_t memory_mb = variable_count("SNAKEMAKE_MEM_MB", 1);
    int64_t minutes = variable_count("SNAKEMAKE_RUNTIME", 1);
    if (is_known(memory_mb))
        job->memory_limit_bytes = memory_mb * 1000 * 1000;
    if (is_known(minutes))
        job->time_limit_ms = minutes * MINUTE_MS;
    variable_read_column("SNAKEMAKE_THREADS", job, COLUMN_cpus);
}

/* Snakemake sets no variables of its own. These come from etc/snakemake/jobmon.smk. */
bool snakemake_read_environment(struct job *job)
{
    if (!variable_text("SNAKEMAKE_RULE") && !variable_text("SNAKEMAKE_WORKFLOW"))
        return false;
    VARIABLE_COPY(job->name, "SNAKEMAKE_RULE");
    VARIABLE_COPY(job->family, "SNAKEMAKE_RULE");
    VARIABLE_COPY(job->workflow, "SNAKEMAKE_WORKFLOW");
    VARIABLE_COPY(job->workflow_run, "SNAKEMAKE_RUN");
    VARIABLE_COPY(job->workflow_task, "SNAKEMAKE_TASK");
    variable_read_column("SNAKEMAKE_ATTEMPT", job, COLUMN_attempt);
    if (!job->job_id[0])
        TEXT_COPY(job->job_id, job->workflow_task);
    snakemake_read_request(job);

    struct error ignored; /* a tag too many is no reason to lose the rest */
    const char *lines = variable_text("SNAKEMAKE_TAGS");
    for (struct span rest = span_of(lines ? lines : ""), line; span_split(&rest, '\n', &line);)
        (void)tags_set(&job->tags, text_before(line, '='), text_after(line, '='), &ignored);
    return true;
}
