/* Jobs reduced to what advice and comparisons need, and gathered by name. */
#pragma once

#include "base/name_index.h"
#include "model/job_column.h"

enum resource {
    RESOURCE_MEMORY, /* bytes, on the fullest node */
    RESOURCE_CPU_TIME,
    RESOURCE_WALL,
    RESOURCE_GPU_MEMORY, /* bytes, on the fullest GPU */
    RESOURCE_GPU_TIME,
    RESOURCE_COUNT,
};

/* What a figure says about the job's need. */
enum figure_quality {
    FIGURE_NONE,     /* unknown, or not this job's alone */
    FIGURE_AT_LEAST, /* the run was cut short, or not seen whole */
    FIGURE_KILLED,   /* the run was killed for wanting more than this */
    FIGURE_MEASURED,
};

/* Why a run needs more CPUs than it kept busy. */
enum cpu_reason {
    CPUS_AS_USED,
    CPUS_FOR_BUSIEST_NODE,
    CPUS_FOR_CROWDING,
    CPUS_FOR_GPUS,
};

/* How unsure it is that a run which seems to have finished did so. */
enum end_doubt {
    DOUBT_NONE,
    DOUBT_NO_STATUS, /* its script did reach `stop` */
    DOUBT_NO_STOP,
};

/* Small, since a million are held at once. */
struct run {
    int64_t started_ms;
    int64_t figures[RESOURCE_COUNT];
    int64_t swap_bytes;         /* 0 if unknown */
    int64_t doubtful_bytes;     /* freed lazily between two polls, so perhaps on top of its peak */
    int64_t memory_limit_bytes; /* UNKNOWN for a step, whose limit is its job's */
    float cpus;                 /* asked for, on all nodes; or NAN */
    float least_cpus;           /* that it needs, where its CPU time says too little; or 0 */
    uint32_t sequence;          /* orders runs that started together */
    uint32_t submission;        /* the same for the tasks of one array or workflow run; else 0 */
    uint32_t user, terms;       /* their numbers, where advice has gathered them */
    uint32_t engine_ms; /* what its time limit covers beyond its wall time, such as staging */
    float size;         /* of its input, or NAN */
    uint32_t nodes;     /* 1 if unknown */
    uint16_t gpus, gpus_needed; /* on each node; 0 without GPUs, or where its use is unknown */
    uint16_t gpu_limit_gib;     /* the memory of a GPU, rounded up; or 0 */
    uint8_t quality[RESOURCE_COUNT];
    uint8_t memory_basis;
    uint8_t side; /* of a comparison */
    bool is_step;
    uint8_t end_doubt;
    bool may_have_crashed; /* so its figures are only lower bounds */
    bool shows_only_shell; /* its source's polls missed its programs' memory */
    bool guesses_engine_time;
    bool misses_nodes;
    bool lacks_state;
    bool lacks_step_totals; /* sacct gave one task's memory for a step of several */
    bool is_running;
    bool is_tree; /* measured as a process tree, for want of a cgroup */
    uint8_t least_cpus_reason;
    bool used_no_gpu, starved_gpus;
    uint16_t resolution_ms; /* of its times */
};

/* What run_of_job() reads, with the name. */
struct column_set run_columns(void);
struct run run_of_job(const struct job *job);

/* For qsort(). */
int run_compare_starts(const void *left, const void *right);

struct named_runs {
    char *name;
    struct run *runs;
    size_t count, capacity;
};

/* Zeroed, it is empty. */
struct runs_by_name {
    struct named_runs *groups;
    size_t count, capacity;
    struct name_index index;
};

/* Returns 0 or -ENOMEM. */
int runs_by_name_add(struct runs_by_name *all, const char *name, const struct run *run);

/*
 * Puts names in byte order, and each name's runs in the order of their users and then their starts.
 * Where a user has whole jobs of a name, the steps of that name are dropped, as they are parts of
 * those. Nothing may be added afterwards.
 */
void runs_by_name_finish(struct runs_by_name *all);

/* How many of these runs, from the first on, are one user's. */
size_t runs_of_first_user(const struct run *runs, size_t count);

void runs_by_name_free(struct runs_by_name *all);
