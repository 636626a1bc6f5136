/* Tells jobmon's own background processes from a job's. */
#pragma once

#include "proc/process.h"

/* A monitor or a GPU helper, of any job. */
bool process_is_monitoring(const struct process *process);
