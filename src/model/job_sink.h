/* Where an importer or a query delivers its jobs, one at a time. */
#pragma once

#include "model/part.h"

/* A negative result stops the source, which passes it on. `job` lasts only for the call. */
struct job_sink {
    int (*take)(void *context, const struct job *job, struct error *error);
    void *context;
    /* Optional. An importer that knows a job's steps leaves them here for the call. */
    struct part_list *steps;
    /* Optional. Loads jobmon's job folders at or under `path`. */
    int (*take_folders)(void *context, const char *path, struct error *error);
};
