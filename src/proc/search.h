/* Finds a job's new processes, at a cost that follows the job rather than the machine. */
#pragma once

#include "proc/table.h"

/* Zeroed, it has yet to find the root. */
struct search {
    bool has_root;
    bool kernel_lists_children;
    int64_t root_start_ticks;
    /* The machine's latest pid at the last search and at the one before; 0 if unknown. */
    pid_t latest_pid, earlier_pid;
    int64_t next_full_search_ms;
};

/* Adds the new processes, during a scan of the table. */
int search_new_processes(struct search *search, struct process_table *table, struct error *error);
