/* What a Cylc task's monitor and the import of its history must agree on. */
#pragma once

#include "model/job.h"

/* Sets the name, the cycle and what follows from them. The job's workflow is already there. */
void cylc_name_task(struct job *job, const char *cycle, const char *name);

/* From the header of a job script, which Cylc writes in cylc/flow/job_file.py. */
struct cylc_script {
    char workflow[JOB_TEXT_SIZE]; /* or empty */
    int64_t time_limit_ms;        /* or UNKNOWN */
};

/* `folder` holds one submission's logs, and may be NULL. */
struct cylc_script cylc_read_script(const char *folder);
