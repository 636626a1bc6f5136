/* The options of the commands that start a monitor. */
#pragma once

#include "cli/command.h"
#include "control/launch.h"

#define MONITOR_SETTINGS \
    "interval spool_dir cgroup_root stall_after on_stall on_stall_timeout stall_command_lines gpu"

/* For `start`, `watch` and `run`. */
extern const struct option_spec monitor_options[];
/* For `start` and `watch` only. */
extern const struct option_spec lifetime_options[];

/*
 * Returns 0, or EXIT_USAGE after saying what is wrong. The request points into `invocation` and
 * `tags`. The watched process is --pid, else the parent.
 */
int monitor_request_from_options(const struct invocation *invocation, struct tags *tags,
                                 struct monitor_request *request);
