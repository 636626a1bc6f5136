/* The schedulers that give each step of a job a cgroup, right below the job's. */
#pragma once

#include "base/text.h"

enum step_role {
    STEP_NONE,
    STEP_WORK,   /* comes and goes while the job runs; these are numbered in turn */
    STEP_SCRIPT, /* runs the job's script, from the job's start */
    STEP_SPARE,  /* is there from the job's start, and usually stays empty */
};

struct step_scheme;

/* By the column `scheduler`. NULL if its steps have no cgroups. */
const struct step_scheme *step_scheme_of(const char *scheduler);

/* What a cgroup of this name is. `*name` is the step's name in the scheduler's own accounts. */
enum step_role step_of_dir(const struct step_scheme *scheme, const char *dir, const char **name);

/* Whether the scheduler could give one of its own steps this name. */
bool step_name_is_taken(const struct step_scheme *scheme, const char *name);
