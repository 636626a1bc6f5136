/* Knows jobmon's background processes by their names. */
#include "target/own_process.h"

#include <string.h>

#include "gpu/reading.h"
#include "proc/tree.h"

bool process_is_monitoring(const struct process *process)
{
    return strcmp(process->name, MONITOR_PROCESS_NAME) == 0 ||
           strcmp(process->name, GPU_HELPER_NAME) == 0;
}
