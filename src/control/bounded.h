/* Keeps a command in a job script from ever holding the job up. */
#pragma once

#include <stdint.h>

/* How long a job waits for `start` or `stop`. */
enum {
    JOB_WAIT_MS = 5000
};

/*
 * Runs `work` in a child, and passes on its messages. A hung file system or directory server can
 * block a process so that no signal ends it, so after `limit_ms` this returns and leaves the child
 * behind. The child holds none of the job's descriptors. Returns the work's exit status, or
 * EXIT_FAILURE if there was none. `name` is the command's, for warnings.
 */
int run_bounded(const char *name, int (*work)(void *), void *context, int64_t limit_ms);
