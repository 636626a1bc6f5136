/* The systems that run jobs: how each is recognised, and what it says about the job. */
#pragma once

#include <sys/types.h>

#include "model/job_column.h"

enum scheduler_kind {
    KIND_NONE,
    KIND_BATCH,     /* makes a new cgroup for each job */
    KIND_SLOT,      /* a batch system whose cgroups later jobs may reuse, on v1 */
    KIND_CONTAINER, /* a container or a transient unit */
    KIND_ENGINE,    /* a workflow engine, above any of those */
};

/* The part of a cgroup's path that is a job's own directory. */
struct job_dir {
    const struct scheduler *scheduler; /* NULL if there is none */
    struct span path;
    struct span below; /* the rest of the cgroup's path */
    /* Without a batch system in the path, this process's ancestors tell whose job it is; or 0. */
    pid_t caller;
};

/* A variable that holds a column's value as it is. */
struct job_variable {
    const char *name;
    enum column_id column;
};

struct scheduler {
    const char *name;  /* the column `scheduler` */
    const char *title; /* for people */
    enum scheduler_kind kind;
    /* Shell patterns for the end of the directory's path. No wildcard matches a slash. */
    const char *directories[5];
    /* Fills in what the directory's path tells. */
    void (*read_path)(struct span path, struct job *job);
    /*
     * Adds what the environment says. Returns false, and changes nothing, if the variables are
     * absent or belong to another job than the path does. NULL if `variables` is enough.
     */
    bool (*read_environment)(struct job *job);
    const struct job_variable *variables; /* ends with a NULL name */
    /* What a monitor that was started in this cgroup watches: the job, a task or each step. */
    enum watched_process (*read_step)(struct span below);
    /* A cgroup in the job's, in which processes can run outside any step. */
    const char *extern_step;
    /* Where the variables say only that the job ran before: when this run began, or UNKNOWN. */
    int64_t (*attempt_start_ms)(void);
    const char *daemon; /* the name of the process below which it runs a job */
    /* Variables that list the job's GPUs on this node. The first that names any counts. */
    const char *gpu_lists[2];
    /* From inside a container the path is "/", and one of these tells whose it is. */
    const char *marker_variable, *marker_file;
    double quota_per_cpu;        /* where it is not 1 */
    const char *remedy;          /* what makes it give each job a cgroup with memory and CPU time */
    const char *memory_warning;  /* goes with any advice to ask for less memory */
    const char *on_all_nodes;    /* how to put a monitor on each node, where there is a short way */
    const char *cylc_runners[2]; /* Cylc's names for it */
    bool runs_steps;      /* its daemons start much of a job's work, even on the script's node */
    bool misstates_cpus;  /* its variables describe one chunk, so its cgroup comes first */
    bool counts_restarts; /* so a pause between two monitors is no new attempt */
    bool removes_empty_cgroups; /* so a job's counters on a node begin again with each step */
    bool task_is_a_run;         /* its recipe puts `jobmon run` around each whole task */
};

static inline bool scheduler_is_batch(const struct scheduler *scheduler)
{
    return scheduler && (scheduler->kind == KIND_BATCH || scheduler->kind == KIND_SLOT);
}

/* By the column `scheduler`. For a name that it does not know, a row with no traits. */
const struct scheduler *scheduler_named(const char *name);

/* NULL for a runner under which a job has only a process id. */
const struct scheduler *scheduler_of_cylc_runner(struct span runner);

/* The innermost batch job that holds this cgroup, else the container or unit that it is. */
struct job_dir scheduler_find_dir(const char *cgroup);

/* Whose container this is, for a process at the root of a cgroup namespace. */
const struct scheduler *scheduler_of_container(const char *sysroot);

/* What is known to share this cgroup, such as "a login session"; or NULL. */
const char *scheduler_shared_cgroup(const char *cgroup);

/* The GPUs in a list that commas or spaces separate, which may be NULL. UNKNOWN for none. */
int64_t scheduler_count_gpus(const char *list);

/* The systems that described a job. Either may be NULL. */
struct job_origin {
    const struct scheduler *scheduler, *engine;
};

/*
 * Fills a cleared job from the directory and the environment: ids, names, limits, CPUs, nodes and
 * the start. `trust_variables` is false where they describe another job than the one measured; they
 * then count only if they name the directory's own id.
 */
struct job_origin scheduler_describe(const struct job_dir *dir, bool trust_variables,
                                     struct job *job);
