/* Telling one process from all others, on any machine and at any time. */
#pragma once

#include <sys/types.h>

#include "proc/process.h"

/* These describe the real machine, whatever the sysroot. Each may be UNKNOWN. */
int64_t identity_of_boot(void);
int64_t identity_of_pid_namespace(void);

/* Reads the real /proc. Returns -ESRCH if the process has ended, even if it is not yet reaped. */
int identity_read_process(pid_t pid, struct process *process);

/* A hash of the boot, pid namespace, pid and start time, for the name of a job folder. */
uint64_t identity_hash(int64_t boot, pid_t pid, int64_t start_ticks);

/* A descriptor that becomes readable when the process ends. Negative errno before Linux 5.3. */
int identity_open_pidfd(pid_t pid);

/* Whether the process that started at `start_ticks` (0 if that could not be read) still runs. */
bool identity_is_alive(pid_t pid, int64_t start_ticks);
