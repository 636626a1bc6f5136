/* Where an importer or a query delivers its jobs, one at a time. */
#pragma once

#include "model/job.h"

/* A negative result stops the source, which passes it on. `job` lasts only for the call. */
struct job_sink {
    int (*take)(void *context, const struct job *job, struct error *error);
    void *context;
};
