/* What a job is called, where no scheduler says or the user knows better. */
#pragma once

#include "target/survey.h"

/* Completes what scheduler_describe() began: id, step, attempt, name, user, host and tags. */
void identity_complete(struct job *job, const struct target_request *request,
                       const struct job_origin *origin);
