/* Runs one command under a monitor, in a cgroup of its own if one is configured. */
#pragma once

#include "cgroup/create.h"
#include "monitor/link.h"
#include "monitor/request.h"
#include "run/child.h"

struct run_request {
    char **command;            /* the end of main()'s argv, which the keeper overwrites */
    const char *cgroup_parent; /* as the user wrote it, or NULL */
    struct cgroup_limits limits;
    struct monitor_request monitor;
    /* Told why the exec failed, by the process that tried it. */
    const struct warner *on_exec_failure;
};

struct run_result {
    struct child_exit child;
    struct monitor_summary summary; /* valid if the command was executed */
};

/*
 * Returns when the command has ended, with every signal still blocked. It fails only if a limit
 * cannot be applied, and the command has then not run. Any other problem is a warning. If processes
 * or descriptors are scarce, the command replaces the calling process.
 */
int run_monitored(const struct run_request *request, struct run_result *result,
                  const struct warner *warner, struct error *error);
