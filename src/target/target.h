/* Finding the job: what it is called, what it was granted, and where to read its use. */
#pragma once

#include <sys/types.h>

#include "cgroup/cgroup_set.h"
#include "model/job.h"
#include "target/surroundings.h"

enum source_choice {
    CHOOSE_AUTO,
    CHOOSE_CGROUP,
    CHOOSE_PROC,
};

/* Text is NULL where it was not given. */
struct target_request {
    enum source_choice source;
    pid_t watched; /* 0: none */
    pid_t caller;  /* who ran jobmon, which is `watched` unless --pid was given; or 0 */
    const char *cgroup;
    const char *cgroup_root;
    const char *sysroot;
    const char *name;
    const char *job_id;
    const struct tags *tags;

    /*
     * For `run`. `watched` is then the keeper (run/keeper.h), and the row is a step if a job
     * surrounds it. With `cgroup` set, that is a new cgroup which holds the command alone. Without
     * it, CHOOSE_AUTO means CHOOSE_PROC.
     */
    bool is_run;
    const char *command_name; /* the name, unless `name` is given */
    char *const *command;     /* its words, or NULL */
};

/* Decided once. It holds no pointers, so that it can pass to the polling program. */
struct target {
    /* Only directories that are the job's own, or that the user asked for. */
    struct cgroup_set cgroups;
    /* They began with the job: counters need no baseline, and the kernel's peak is the job's. */
    bool cgroups_are_fresh;
    bool is_for_all_tasks;  /* a prolog started it, for all of a step's tasks on this node */
    bool monitor_is_inside; /* so the monitor's own use is in their counters */
    bool has_whole_node;    /* a batch system gave it every CPU */

    int proc_fd;     /* /proc, under the sysroot if there is one; or -1 */
    int members_fd;  /* a cgroup directory that lists the job's processes and no others; or -1 */
    pid_t tree_root; /* the job's first process, where members_fd is -1; or 0 */
    bool tree_root_is_wrapper;
    bool is_tree_of_batch_job;    /* so whatever a launcher starts for it is missed */
    int64_t machine_memory_bytes; /* from meminfo, or UNKNOWN */
    struct surroundings surroundings;

    /*
     * Holds the ids, names, limits, cpu_quota, nodes, scope, cgroup, memory_source and cpu_source.
     * started_ms is UNKNOWN where CPU time counts from the first sample. A source is unknown where
     * nothing can measure that figure.
     */
    struct job job; /* last, since its own end is mostly empty */
};

/*
 * Fails if neither memory nor CPU can be measured. It may look up a user's name, so it does not
 * run in a process that the job waits for. Descriptors are close-on-exec.
 */
int target_find(const struct target_request *request, struct target *target,
                const struct warner *warner, struct error *error);

/* Closes the descriptors. A failed target_find() leaves none open. */
void target_close(struct target *target);

/*
 * The id that target_find() would give this process's job, or "" where it would generate one.
 * Opens no cgroup, for `stop`.
 */
void target_job_id(const char *sysroot, pid_t caller, char job_id[JOB_TEXT_SIZE]);

/* Likewise the host: Slurm's name for the node where the path has it, else the machine's. */
void target_host(const char *sysroot, char host[JOB_TEXT_SIZE]);
