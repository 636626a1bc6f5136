/* Whether and where `run` gives its command a cgroup. */
#pragma once

#include "run/run.h"

/* The first two fail only if a limit cannot be applied. Without limits they warn instead. */

/* `*made` is NULL if the command stays in the caller's cgroup. */
int run_cgroup_make(const struct run_request *request, struct made_cgroup **made,
                    const struct warner *warner, struct error *error);
/* Moves the command in. If it cannot, it removes the cgroup. */
int run_cgroup_enter(const struct run_request *request, struct made_cgroup **made, pid_t command,
                     const struct warner *warner, struct error *error);
/* Sets `*made` to NULL, which it may be already. */
void run_cgroup_remove(struct made_cgroup **made, const struct warner *warner);
