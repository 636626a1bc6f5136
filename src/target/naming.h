/* A job's id and name, where the scheduler gives none or the user overrides them. */
#pragma once

#include "target/survey.h"

/* Completes what scheduler_describe() began: id, step, attempt, name, user, host and tags. */
void naming_complete(struct job *job, const struct target_request *request,
                     const struct job_origin *origin);

/* Whether a `run` is an engine's whole task, and not just a command inside one. */
bool naming_is_task(const struct job *job, const struct job_origin *origin);
