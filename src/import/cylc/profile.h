/* The message in which Cylc's profiler reports a job's use, and which Cylc's UI reads. */
#pragma once

#include "model/job.h"

#define CYLC_PROFILE_PREFIX "_cylc_profiler: "

enum {
    CYLC_PROFILE_SIZE = 160
};

/* False if neither the memory nor the CPU time is known. */
bool cylc_profile_format(const struct job *job, char message[CYLC_PROFILE_SIZE]);

/* Puts the message's figures into `job`. After -EINVAL those that could be read are there too. */
int cylc_profile_parse(struct span message, struct job *job, struct error *error);
