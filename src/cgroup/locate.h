/* Where each controller keeps a cgroup in the file system. */
#pragma once

#include <limits.h>

#include "model/metric.h"

/*
 * One cgroup in one hierarchy. A "level" names the cgroup or one of its ancestors, by the length of
 * that prefix of `path`.
 */
struct cgroup_place {
    int version; /* 1 or 2; 0 if there is no such hierarchy */
    bool exists;
    bool charges_hugetlb; /* its mount counts reserved huge pages against memory limits */
    size_t top_level;     /* the cgroup at the mount point; 0 is "/" */
    char path[PATH_MAX];  /* as in /proc/PID/cgroup */
    char mount[PATH_MAX]; /* "" if no mount shows this cgroup */
};

/* A process's cgroup in every hierarchy. */
struct cgroup_view {
    struct cgroup_place v1[CONTROLLER_COUNT];
    struct cgroup_place v2;
};

/* Each may be NULL. */
struct cgroup_roots {
    const char *sysroot;
    const char *cgroup_root;
};

/* The kernel's name for the controller. Where v1 and v2 differ, it is v1's. */
const char *cgroup_controller_name(enum controller controller);

/* Takes the paths from the text of /proc/PID/cgroup. */
void cgroup_view_parse(struct cgroup_view *view, struct span table);

/* The same for this process. A kernel without cgroups gives an empty view. */
int cgroup_view_read(struct cgroup_view *view, const char *sysroot);

/* Points every hierarchy at `path` instead. */
int cgroup_view_set_path(struct cgroup_view *view, const char *path);

/* Finds the mounts. It reads no further in the mount table than it must. */
int cgroup_view_locate(struct cgroup_view *view, const struct cgroup_roots *roots);

/* The place that serves a controller; its version is 0 if none does. */
const struct cgroup_place *cgroup_view_place(const struct cgroup_view *view,
                                             enum controller controller);

/* The level of the cgroup itself. */
size_t cgroup_place_level(const struct cgroup_place *place);

/* Moves to the parent. False at the mount point. */
bool cgroup_place_ascend(const struct cgroup_place *place, size_t *level);

/* The path of a level's directory, or of `file` in it. False if no mount shows it. */
bool cgroup_place_file(const struct cgroup_place *place, size_t level, const char *file,
                       char path[PATH_MAX]);

bool cgroup_place_has(const struct cgroup_place *place, size_t level, const char *file);

/* Whether this is the whole machine, as against the root of a container's namespace. */
bool cgroup_place_is_machine(const struct cgroup_place *place);
