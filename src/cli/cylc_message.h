/* Sends a job's figures to Cylc, as Cylc's own profiler would. */
#pragma once

#include "model/job.h"

/* Runs `cylc message` for the task in the environment, and waits 15 s at most. */
int cylc_message_send(const struct job *job, struct error *error);
