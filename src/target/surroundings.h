/* What lies around the command of `run`, and can show what its own processes do not. */
#pragma once

#include <sys/types.h>

#include "cgroup/cgroup_set.h"

/* Zeroed, there is nothing. It holds no pointers. */
struct surroundings {
    pid_t keeper;             /* 0 unless `run` measures its command alone */
    int64_t nodes;            /* of the job around it, or UNKNOWN */
    struct cgroup_dir memory; /* the cgroup that the command shares with `run` */
    /* A batch job's directory, if the command began as the only thing that the job was doing. */
    struct cgroup_dir job;
    bool job_has_steps; /* as the cgroups right below `job` */
    int64_t script_stamp;
};

struct survey;
struct target;
struct target_request;

/* Call it before grant_find_limits(), which gives a step one node. */
void surroundings_find(struct target *target, const struct survey *survey,
                       const struct target_request *request);
void surroundings_close(struct surroundings *surroundings);

/* Whether the job has done nothing but wait for the command. What it used is then the command's. */
bool surroundings_only_waited(const struct surroundings *surroundings, int proc_fd);
