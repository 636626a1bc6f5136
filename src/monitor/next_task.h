/* A prolog starts one monitor for all of a step's tasks on a node. It stays until the last ends. */
#pragma once

#include "monitor/plan.h"
#include "proc/process.h"

/* Finds a task that still runs, and was started with the watched one. */
bool next_task_find(const struct plan *plan, struct process *task);
