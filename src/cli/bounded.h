/* Keeps a command in a job script from ever holding the job up. */
#pragma once

#include "cli/command.h"

/* How long a job waits for `start` or `stop`. */
enum {
    JOB_WAIT_MS = 5000
};

/*
 * Runs `work` in a child, and passes on its messages. A hung file system or directory server can
 * block a process beyond any signal, so after `limit_ms` this returns without it. The child holds
 * none of the job's descriptors. Returns the exit status, which for a failure is 0 unless --strict.
 */
int run_bounded(int (*work)(struct invocation *), struct invocation *invocation, int64_t limit_ms);

extern const struct option_spec strict_option[];
