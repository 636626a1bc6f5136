/* Reads the groups of a report from the database, in bounded memory however many there are. */
#pragma once

#include "analysis/group.h"
#include "store/store.h"

struct group_source {
    struct store *store;
    struct groups *groups; /* with their keys and filter */
    const struct finding_settings *finding_settings;
    bool without_covered_steps;
    bool without_running;
    /* Gets `groups` in batches. Each group is whole, and later batches have later keys. */
    int (*take_batch)(void *context, struct error *error);
    void *context;
    int64_t jobs; /* that were read */
};

/* Leaves `groups` empty. */
int group_source_read(struct group_source *source, struct error *error);
