/* Which cgroups are steps. It is apart from scheduler.c, since the polling program links it. */
#include "sched/steps.h"

#include <string.h>

struct step_scheme {
    char scheduler[8];
    char prefix[8]; /* of the directory's name; a number or a special name follows */
    struct {
        char name[12];
        char number[12]; /* which older releases have in place of the name */
        enum step_role role;
    } special[3];
};

static const struct step_scheme schemes[] = {
    {"slurm",
     "step_",
     {{"batch", "4294967294", STEP_SCRIPT},
      {"interactive", "4294967290", STEP_SCRIPT},
      {"extern", "4294967295", STEP_SPARE}}},
};

const struct step_scheme *step_scheme_of(const char *scheduler)
{
    for (size_t i = 0; i < ARRAY_LENGTH(schemes); i++) {
        if (strcmp(schemes[i].scheduler, scheduler) == 0)
            return &schemes[i];
    }
    return NULL;
}

static enum step_role role_of(const struct step_scheme *scheme, const char **name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(scheme->special); i++) {
        if (!strcmp(*name, scheme->special[i].name) || !strcmp(*name, scheme->special[i].number)) {
            *name = scheme->special[i].name;
            return scheme->special[i].role;
        }
    }
    /* A component of a heterogeneous step is 0+1. */
    bool is_number = **name && !(*name)[strspn(*name, "0123456789+")];
    return is_number ? STEP_WORK : STEP_NONE;
}

enum step_role step_of_dir(const struct step_scheme *scheme, const char *dir, const char **name)
{
    struct span rest = span_of(dir);
    bool has_prefix = span_skip_prefix(&rest, scheme->prefix);
    *name = rest.start;
    return has_prefix ? role_of(scheme, name) : STEP_NONE;
}

bool step_name_is_taken(const struct step_scheme *scheme, const char *name)
{
    return role_of(scheme, &name) != STEP_NONE;
}
