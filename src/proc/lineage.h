/* What the processes above a command are to it. These read the real /proc, whatever the sysroot. */
#pragma once

#include "proc/process.h"

/*
 * Whether its command line runs `jobmon start` and nothing after it, as those of
 * `timeout 10 jobmon start` and `sh -c 'jobmon start || true'` do.
 */
bool lineage_only_runs_start(pid_t pid);

/* Visits the children of its main thread, where the kernel lists them. */
void lineage_each_child(pid_t pid, void (*visit)(void *context, const struct process *child),
                        void *context);

/* The highest ancestor with the same user, session and cgroups; `pid` itself if there is none. */
pid_t lineage_outermost(pid_t pid);
