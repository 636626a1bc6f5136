/* What the workflow engines say about a task. They add to what the batch system said. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>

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
                            ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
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

bool cylc_read_environment(struct job *job)
{
    const char *cycle = variable_text("CYLC_TASK_CYCLE_POINT");
    const char *name = variable_text("CYLC_TASK_NAME");
    if (!cycle || !name || cylc_submitted_another_job(job))
        return false;
    TEXT_COPY(job->cycle, cycle);
    TEXT_COPY(job->name, name);
    TEXT_FORMAT(job->workflow_task, "%s/%s", cycle, name);
    VARIABLE_COPY(job->workflow, "CYLC_SUITE_NAME"); /* Cylc 7 */
    VARIABLE_COPY(job->workflow, "CYLC_WORKFLOW_ID");
    int64_t submission = variable_count("CYLC_TASK_SUBMIT_NUMBER", 1);
    if (is_known(submission))
        job->attempt = submission;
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

/* `beforeScript` runs in the task's folder, before Nextflow has set any variable. */
bool nextflow_read_environment(struct job *job)
{
    const char *folder = variable_text("NXF_TASK_WORKDIR");
    char buffer[HEADER_SIZE];
    struct span header = read_header(folder ? folder : ".", ".command.run", buffer);
    struct span task = nextflow_task(header);
    if (task.length == 0 || nextflow_named_another_job(header))
        return false;
    SPAN_COPY(job->workflow_task, task);
    /* "ALIGN (sample1)" is one run of the process ALIGN. */
    SPAN_COPY(job->name, text_before(task, ' '));
    VARIABLE_COPY(job->workflow, "NXF_WORKFLOW_NAME");
    return true;
}
