/* Knows jobmon's background processes by their names. */
#include "target/own_process.h"

#include <string.h>

#include "gpu/reading.h"
#include "proc/tree.h"

bool process_is_monitoring(int proc_fd, const struct process *process)
{
    struct process parent;
    if (strcmp(process->name, "nvidia-smi") == 0 &&
        process_read(proc_fd, process->parent, &parent) == 0)
        return strcmp(parent.name, GPU_HELPER_NAME) == 0;
    return strcmp(process->name, MONITOR_PROCESS_NAME) == 0 ||
           strcmp(process->name, GPU_HELPER_NAME) == 0;
}
