/* What the processes above a command are to it. These read the real /proc, whatever the sysroot. */
#pragma once

#include "proc/process.h"

/* Whether its command line ends with ours, as that of `timeout 10 jobmon start` does. */
bool lineage_wraps_this_command(pid_t pid);

/* The highest ancestor with the same user, session and cgroups; `pid` itself if there is none. */
pid_t lineage_outermost(pid_t pid);
