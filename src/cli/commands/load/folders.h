/* The part of `load` that takes job folders from the spool to the store. */
#pragma once

#include "cli/progress.h"
#include "store/writer.h"

struct load {
    struct store *store;
    struct store_writer *writer;
    struct progress progress;
    int64_t unopened; /* folders that were known to be unchanged */
    int64_t problems; /* each has been named on stderr */
};

/*
 * Loads the job folders at or under `path`. A bad folder, or a bad path, is a problem. The result
 * is negative only if the load cannot go on.
 */
int load_folders(struct load *load, const char *path, struct error *error);
