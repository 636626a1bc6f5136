/* What the workflow engines say about a task. They add to what the batch system said. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "sched/systems.h"

bool cylc_read_environment(struct job *job)
{
    const char *cycle = variable_text("CYLC_TASK_CYCLE_POINT");
    const char *name = variable_text("CYLC_TASK_NAME");
    if (!cycle || !name)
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
    for (struct span line; span_split(&header, '\n', &line);) {
        if (span_skip_prefix(&line, "### name: '") && text_drop_suffix(&line, "'"))
            return line;
        if (span_skip_prefix(&line, "# NEXTFLOW TASK: "))
            return span_trim(line);
    }
    return span_of("");
}

/* `beforeScript` runs in the task's folder, before Nextflow has set any variable. */
bool nextflow_read_environment(struct job *job)
{
    const char *folder = variable_text("NXF_TASK_WORKDIR");
    char path[PATH_MAX], header[4096];
    if (!TEXT_FORMAT(path, "%s/.command.run", folder ? folder : "."))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t length = fd < 0 ? -1 : read(fd, header, sizeof header);
    struct span task = nextflow_task((struct span){header, (size_t)MAX(length, 0)});
    if (task.length == 0)
        return false;
    SPAN_COPY(job->workflow_task, task);
    /* "ALIGN (sample1)" is one run of the process ALIGN. */
    SPAN_COPY(job->name, text_before(task, ' '));
    VARIABLE_COPY(job->workflow, "NXF_WORKFLOW_NAME");
    return true;
}
