/* What `stop` knows of a job's end. It has a file of its own, since the monitor may be dead. */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "model/read_notes.h"

/* Each may be UNKNOWN. */
struct outcome {
    int64_t stopped_ms;
    int64_t exit_status;
    int64_t unmeasured_ms; /* known only if the job went on after its monitor had ended */
    int64_t oom_kills;     /* read by `stop`, where the monitor did not live to */
    struct read_notes notes;
};

#define NO_OUTCOME ((struct outcome){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN})

int outcome_write(int dir_fd, const struct outcome *outcome);

int outcome_parse(struct span text, struct outcome *outcome, struct error *error);
/* Gives NO_OUTCOME if there is no such file. */
int outcome_read(int dir_fd, struct outcome *outcome, struct error *error);
