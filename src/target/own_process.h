/* Tells jobmon's own background processes from a job's. */
#pragma once

#include "proc/process.h"

/* A monitor, a GPU helper, or the nvidia-smi that a helper runs. Of any job. */
bool process_is_monitoring(int proc_fd, const struct process *process);
