/* Keeps a command in a job script from ever holding the job up. */
#pragma once

#include <stdint.h>

/* How long a job waits for `start`, `mark` or `stop`. */
enum {
    JOB_WAIT_MS = 5000,
    /* Leaves time to say that the monitor did not answer, before the command is cut off. */
    MONITOR_WAIT_MS = JOB_WAIT_MS - 300,
};

/*
 * Runs `work` in a child, and passes on its messages. A hung file system or directory server can
 * block a process so that no signal ends it, so after `limit_ms` this returns and leaves the child
 * behind. The child holds none of the job's descriptors. Returns the work's exit status, or
 * EXIT_FAILURE if there was none. `name` is the command's, for warnings.
 */
int run_bounded(const char *name, int (*work)(void *), void *context, int64_t limit_ms);

/* For the work: one short line for stdout, which is printed if the work ends in time. */
void bounded_print_line(const char *text);
