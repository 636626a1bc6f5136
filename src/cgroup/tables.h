/* The lines of /proc/PID/cgroup and /proc/PID/mountinfo, and lists of CPUs. No I/O. */
#pragma once

#include <limits.h>

#include "base/text.h"

#define CGROUP_USUAL_ROOT "/sys/fs/cgroup"

struct cgroup_line {
    struct span controllers; /* separated by commas; empty for v2 */
    struct span path;
};

/* False if the line, given without its newline, has the wrong form. */
bool cgroup_parse_line(struct span line, struct cgroup_line *parsed);

struct cgroup_mount {
    int version;
    struct span options; /* on v1 these name the controllers */
    char root[PATH_MAX]; /* the cgroup that appears at `point` */
    char point[PATH_MAX];
};

/* False unless the line describes a cgroup file system. */
bool cgroup_parse_mount(struct span line, struct cgroup_mount *mount);

/* Whether `name` is in a list that commas separate. */
bool cgroup_list_has(struct span list, const char *name);

/* Drops "." and extra slashes, so that the root becomes "". False if it is too long. */
bool cgroup_path_normalize(struct span path, char normal[PATH_MAX]);

/* Whether `path` is the cgroup `top` or lies below it. False if ".." follows `top`. */
bool cgroup_path_is_within(struct span path, struct span top);

/* How many CPUs a list such as 0-3,8 names, or UNKNOWN. */
int64_t cgroup_count_cpus(struct span list);
