/* Whether and where `run` gives its command a cgroup. */
#pragma once

#include "run/run.h"

bool run_wants_cgroup(const struct run_request *request);

/*
 * Makes the cgroup that cgroup_made_new() has named, and moves the command in. If the command stays
 * in the caller's cgroup, `*made` becomes NULL. That is a failure only if a limit was asked for.
 */
int run_cgroup_enter(const struct run_request *request, struct made_cgroup **made, pid_t command,
                     const struct warner *warner, struct error *error);

/* Sets `*made` to NULL, which it may be already. */
void run_cgroup_remove(struct made_cgroup **made, const struct warner *warner);
