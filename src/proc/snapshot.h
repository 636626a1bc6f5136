/* Describes a job's processes and threads for people. */
#pragma once

#include "proc/table.h"

/* See proc_tree_snapshot(). */
size_t snapshot_write(const struct process_table *table, bool with_command_lines, char *text,
                      size_t size);
