/* How a target was chosen: for each controller, whose cgroup it is. `doctor` prints this. */
#pragma once

#include "cgroup/locate.h"
#include "sched/scheduler.h"
#include "target/target.h"

enum verdict {
    VERDICT_MISSING,   /* no hierarchy has the controller */
    VERDICT_HIDDEN,    /* no mount shows the cgroup */
    VERDICT_SHARED,    /* by its name, or because it lies outside the scheduler's directory */
    VERDICT_STRANGERS, /* it holds other processes than the job's */
    VERDICT_ELSEWHERE, /* the process that --pid names is not in it */
    VERDICT_UNCHECKED, /* the path does not tell, and its processes were not checked */
    /* The rest are the job's own. */
    VERDICT_PRIVATE,   /* it holds no strangers */
    VERDICT_CONTAINER, /* a container or a transient unit */
    VERDICT_NAMED,     /* by --cgroup, or made by `run` */
    VERDICT_JOB,       /* a batch system's directory for the job */
};

struct site {
    const struct cgroup_place *place;
    enum verdict verdict;
    size_t level;            /* the directory that stands for the job */
    size_t limit_level;      /* the highest level whose limits count as the job's */
    const char *shared_with; /* VERDICT_SHARED: in words */
    pid_t stranger;          /* VERDICT_STRANGERS */
};

/* It points into itself, so it cannot be copied. */
struct survey {
    struct cgroup_view view;
    struct job_dir dir;
    struct job_origin origin;
    struct site sites[CONTROLLER_COUNT];
};

static inline bool site_is_visible(const struct site *site)
{
    return site->verdict > VERDICT_HIDDEN;
}

static inline bool site_is_own(const struct site *site)
{
    return site->verdict >= VERDICT_PRIVATE;
}

/* Returns an open directory, or a negative errno. */
int site_open(const struct site *site);

/* The process whose tree is the job, where the job has no cgroup. */
pid_t request_first_process(const struct target_request *request);

/* Whether `run` measures its command alone. With --source cgroup it measures the job around it. */
bool request_is_for_command(const struct target_request *request);

/* The scheduler's directory in any of the view's paths. */
struct job_dir survey_find_dir(const struct cgroup_view *view);

/* Judges each controller of a view whose mounts have been found, given `dir`. */
void survey_judge(struct survey *survey, const struct target_request *request, int proc_fd);

/*
 * Like target_find(), but fills `survey` too, even if nothing can be measured. If it fails before
 * looking at any cgroup, the first controller's `place` is NULL.
 */
int target_find_explained(const struct target_request *request, struct target *target,
                          struct survey *survey, const struct warner *warner, struct error *error);
