/* Notices the use of a job that /proc does not show, so that a piece never passes for the whole. */
#pragma once

#include "proc/table.h"

/*
 * For a pid whose stat could not be read: whether it lives all the same. The mount option hidepid
 * hides even our own children, if they are setuid or not dumpable.
 */
bool unseen_is_hidden(const struct process_table *table, pid_t pid);

/* The same, for a pid that is known to be the job's. */
void unseen_note_if_hidden(struct process_table *table, pid_t pid);

/* The same, for a pid in the job's cgroup, where the scheduler has daemons of its own. */
void unseen_note_if_hidden_in_cgroup(struct process_table *table, pid_t pid);

/* For a member that is gone: estimates the CPU time that went with it, if nobody inherits that. */
void unseen_note_end(struct process_table *table, const struct member *member);
