/* The calls to libcgroup. In a build without it, the first one fails with -ENOTSUP. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

enum {
    LIBRARY_CONTROLLERS_MAX = 5
};

struct library_group {
    const char *path;
    const char *controllers[LIBRARY_CONTROLLERS_MAX];
    size_t controller_count;
};

int library_start(struct error *error);
int library_create(const struct library_group *group, struct error *error);
int library_set(const char *path, const char *controller, const char *file, const char *value,
                struct error *error);
int library_attach(const struct library_group *group, pid_t pid, struct error *error);
/* With the cgroups below it. */
int library_delete(const struct library_group *group, struct error *error);
