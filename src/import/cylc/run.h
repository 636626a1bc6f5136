/* Imports the history of a Cylc run. */
#pragma once

#include "model/job_sink.h"

/* `path` is a run's folder, or holds runs. Returns as `read` in import/history.h does. */
int cylc_read_run(const char *path, const struct job_sink *sink, const struct warner *warner,
                  struct error *error);
