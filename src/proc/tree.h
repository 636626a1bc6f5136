/* Measures and describes a job's processes through /proc. Monitors are never counted. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "model/metric.h"

/* What a monitor calls itself in /proc/PID/stat. */
#define MONITOR_PROCESS_NAME "jobmon-monitor"

struct proc_tree_options {
    int proc_fd; /* an open /proc, or the sysroot's; stays the caller's */
    /* The job is this process and its descendants, unless `each_member` is set. */
    pid_t root;
    /* The root is `run`'s keeper: only the use of the children that it has reaped counts. */
    bool root_is_wrapper;
    /* Lists the job's processes instead, such as cgroup_each_pid() with `members_fd`. */
    int (*each_member)(int members_fd, int (*visit)(void *context, pid_t pid), void *context);
    int members_fd;
};

struct proc_tree;

int proc_tree_open(struct proc_tree **tree, const struct proc_tree_options *options,
                   struct error *error);
void proc_tree_close(struct proc_tree *tree);

enum proc_want {
    PROC_WANT_MEMORY = 1, /* METRIC_RSS, _SWAP, _SHMEM, _LAZY_FREE */
    PROC_WANT_CPU = 2,    /* METRIC_CPU, _CPU_USER, _CPU_SYSTEM */
    PROC_WANT_EXTRAS = 4, /* METRIC_TASKS, _MAJOR_FAULTS, _IO_READ, _IO_WRITE */
    PROC_WANT_FRESH = 8,  /* do not back off: this is the first or the last sample */
};

/*
 * Sets the wanted metrics that `sample` lacks. Counters run from the processes' start, keep what
 * ended processes used, and never fall. Where polls get expensive it backs off by itself, and
 * repeats its last values. Once all the processes have ended it succeeds, with the last counters
 * and without memory. It fails if a process cannot be read, or if none is visible and `sample` has
 * nothing from another source.
 */
int proc_tree_sample(struct proc_tree *tree, unsigned wanted, struct sample *sample,
                     struct error *error);

/* Whether the samples so far are known to lack some of the wanted memory, or a tenth of the CPU
 * time. */
bool proc_tree_is_partial(const struct proc_tree *tree, unsigned wanted);

struct process;

/* Visits the job's processes as of the last sample. A result other than 0 stops it. */
void proc_tree_each_process(const struct proc_tree *tree,
                            int (*visit)(void *context, const struct process *process),
                            void *context);

struct process_table;

/* For a caller that goes by its own budget. The table is as of the last scan, whoever made it. */
struct process_table *proc_tree_table(struct proc_tree *tree);
int proc_tree_scan(struct proc_tree *tree);
/* Sets each member's footprint to its share of the job's memory. */
int proc_tree_read_shares(struct proc_tree *tree);

struct proc_activity {
    /*
     * A counter that grows with reads and writes, network file systems too; or UNKNOWN. It leaves
     * out timers' wake-ups and the loading of programs, so any growth is progress.
     */
    int64_t io_bytes;
    bool is_suspended; /* a process is stopped by a signal, as a scheduler or Ctrl-Z does */
};

/* Cheap enough to call every few seconds while a job is quiet. */
int proc_tree_activity(struct proc_tree *tree, struct proc_activity *activity);

/*
 * Describes each process and thread in lines for people, with identical threads grouped. It is
 * called in a child of the monitor, but still reads nothing that would block on a process in state
 * D. Returns the length; past `size` the text ends by saying what was left out.
 */
size_t proc_tree_snapshot(struct proc_tree *tree, bool with_command_lines, char *text, size_t size);
