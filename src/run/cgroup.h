/* Whether and where `run` gives its command a cgroup. */
#pragma once

#include "cgroup/create.h"
#include "cli/command.h"
#include "target/target.h"

extern const struct option_spec limit_options[];

struct run_cgroup {
    struct made_cgroup *made; /* NULL if the command stays where it is */
    const char *parent;
    bool has_limits;
};

/*
 * These return 0, or an exit status after saying what is wrong. Only a limit that cannot apply is
 * fatal; else the command goes without a cgroup.
 */
int run_cgroup_make(const struct invocation *invocation, const struct target_request *target,
                    struct run_cgroup *cgroup);
/* Moves the command in, and points `target` at it. */
int run_cgroup_enter(struct run_cgroup *cgroup, pid_t command, struct target_request *target);

void run_cgroup_remove(struct run_cgroup *cgroup);
