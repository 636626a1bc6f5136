/* Each controller's cgroup, and whether it is the job's own. `doctor` prints this. */
#pragma once

#include "cgroup/locate.h"
#include "sched/scheduler.h"
#include "target/target.h"

enum ownership {
    OWNERSHIP_MISSING,   /* no hierarchy has the controller */
    OWNERSHIP_HIDDEN,    /* no mount shows the cgroup */
    OWNERSHIP_SHARED,    /* by its name, or because it lies outside the scheduler's directory */
    OWNERSHIP_STRANGERS, /* it holds other processes than the job's */
    OWNERSHIP_ELSEWHERE, /* the process that --pid names is not in it */
    OWNERSHIP_UNCHECKED, /* the path does not tell, and its processes were not checked */
    /* The rest are the job's own. */
    OWNERSHIP_PRIVATE,   /* it holds no strangers */
    OWNERSHIP_CONTAINER, /* a container or a transient unit */
    OWNERSHIP_NAMED,     /* by --cgroup, or made by `run` */
    OWNERSHIP_JOB,       /* a batch system's directory for the job */
};

struct controller_cgroup {
    const struct cgroup_place *place;
    enum ownership ownership;
    size_t level;            /* the directory that is read: see cgroup_place */
    size_t limit_level;      /* the highest level whose limits count as the job's */
    const char *shared_with; /* OWNERSHIP_SHARED: with whom, in words */
    pid_t stranger;          /* OWNERSHIP_STRANGERS */
};

/* It points into itself, so it cannot be copied. */
struct survey {
    struct cgroup_view view;
    struct job_dir dir;
    struct job_origin origin;
    struct controller_cgroup controllers[CONTROLLER_COUNT];
};

static inline bool controller_cgroup_is_visible(const struct controller_cgroup *cgroup)
{
    return cgroup->ownership > OWNERSHIP_HIDDEN;
}

static inline bool controller_cgroup_is_own(const struct controller_cgroup *cgroup)
{
    return cgroup->ownership >= OWNERSHIP_PRIVATE;
}

/* Returns an open directory, or a negative errno. */
int controller_cgroup_open(const struct controller_cgroup *cgroup);

/* The process whose tree is the job, where the job has no cgroup. */
pid_t request_first_process(const struct target_request *request);

/* Whether `run` measures its command alone. With --source cgroup it measures the job around it. */
bool request_is_for_command(const struct target_request *request);

/* The scheduler's directory in any of the view's paths. */
struct job_dir survey_find_dir(const struct cgroup_view *view);

/* Fills `controllers`. Set `dir` and find the view's mounts first. */
void survey_classify(struct survey *survey, const struct target_request *request, int proc_fd);

/*
 * Like target_find(), but fills `survey` too, even if nothing can be measured. If it fails before
 * looking at any cgroup, the first controller's `place` is NULL.
 */
int target_find_explained(const struct target_request *request, struct target *target,
                          struct survey *survey, const struct warner *warner, struct error *error);
