/* The jobs in a Cylc run's log/db. Outside store/, only this reader uses SQLite. */
#pragma once

#include "base/error.h"
#include "base/number.h"

/* One submission, as Cylc spells it. Texts are terminated. Null is "" or UNKNOWN. */
struct cylc_submission {
    struct span cycle, name;
    int64_t number;
    struct span submitted, started, ended;
    int64_t status; /* 0 for success and 1 for failure: not the script's exit status */
    struct span signal;
    struct span runner, runner_job_id;
    struct span platform;
    struct span profile; /* its latest message from the profiler */
};

struct cylc_sink {
    int (*take)(void *context, const struct cylc_submission *submission, struct error *error);
    void *context;
};

/* `path` is absolute. The file is only read, and is not locked while `sink` runs. */
int cylc_database_read(const char *path, const struct cylc_sink *sink, struct error *error);
