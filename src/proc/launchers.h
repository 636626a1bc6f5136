/* Programs that have a command's work done elsewhere: in a step, on a node or in a container. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A format that takes the launcher's name. */
#define LAUNCHER_WARNING                                                                 \
    "the command works through %s, out of run's sight, so the figures are partial; put " \
    "'jobmon run' around that work itself, or measure the whole job with 'jobmon start'"

struct launcher {
    const char *program;
    bool needs_nodes;             /* in a job of one node, the work stays among its children */
    const char *local_option;     /* with this, it becomes the work itself */
    const char *only_carries_for; /* parents, between spaces, whose data it merely carries */
};

/* The row for a process's name in a job of so many nodes, or NULL. `nodes` may be UNKNOWN. */
const struct launcher *launcher_named(const char *program, int64_t nodes);

bool launcher_only_carries_for(const struct launcher *launcher, const char *parent);
