/* Takes the evidence at a stall, in a child, so that polling goes on whatever hangs. */
#pragma once

#include "monitor/plan.h"
#include "proc/tree.h"

/*
 * The child writes the snapshot into the job folder, runs on_stall and adds its output. TERM ends
 * both. `tree` may be NULL. Returns the child's pid, or -1.
 */
pid_t stall_report_start(const struct plan *plan, struct proc_tree *tree, int dir_fd,
                         int64_t rss_bytes);
