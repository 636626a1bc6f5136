/* Divides the job's memory among its programs, so that a shared page counts once. */
#pragma once

#include "monitor/programs.h"

/*
 * Sets each program's rss_bytes, after programs_count(). `job` is the latest raw sample.
 * With `has_shares`, the members' footprints are already their shares of it.
 */
void programs_measure(struct programs *programs, struct proc_tree *tree, const struct sample *job,
                      bool has_shares);
