/* A cgroup of its own for the command of `run`. */
#pragma once

#include <math.h>
#include <sys/types.h>

#include "base/error.h"
#include "cgroup/locate.h"

struct cgroup_limits {
    int64_t memory_bytes; /* or UNKNOWN */
    double cpus;          /* or NAN */
};

static inline bool cgroup_has_limits(const struct cgroup_limits *limits)
{
    return is_known(limits->memory_bytes) || !isnan(limits->cpus);
}

struct cgroup_request {
    const char *parent;      /* as in /proc/PID/cgroup, without a final slash */
    const char *cgroup_root; /* or NULL */
    struct cgroup_limits limits;
};

struct made_cgroup;

/*
 * Names a cgroup after this process, or returns NULL. The memory is shared with later children, so
 * one of them can make the cgroup and another remove it.
 */
struct made_cgroup *cgroup_made_new(void);
void cgroup_made_free(struct made_cgroup *made);

/*
 * Makes and limits the cgroup in each hierarchy where the caller may write to the parent. It fails
 * if a limit cannot apply, and the caller then removes what there is. -ENOTSUP: the build lacks
 * libcgroup.
 */
int cgroup_make(const struct cgroup_request *request, struct made_cgroup *made,
                struct error *error);

/* Whether the parent exists for the memory controller, and may be written. Changes nothing. */
bool cgroup_can_make_under(const char *parent, const char *cgroup_root);

/* As in /proc/PID/cgroup. */
const char *cgroup_made_path(const struct made_cgroup *made);

int cgroup_made_enter(struct made_cgroup *made, pid_t pid, struct error *error);

/*
 * Removes it. `made` may be NULL. Processes still in it live on, in the caller's cgroup or else in
 * the parent.
 */
int cgroup_made_remove(struct made_cgroup *made, struct error *error);

/* The deepest cgroup in `path` that cgroup_make() made, as a prefix of it; or an empty span. */
struct span cgroup_made_ancestor(const char *path);

/* The enabled controllers that libcgroup knows, separated by spaces; or -ENOTSUP. */
int cgroup_library_controllers(char *list, size_t size, struct error *error);
