/* Reading a scheduler's own history. */
#pragma once

#include "model/job_sink.h"

struct importer {
    /*
     * Delivers each attempt in `path` once, in bounded memory. What cannot be read goes to `warner`
     * with its line, and the rest is delivered. Returns the number of such problems, or a negative
     * errno if the whole input is refused.
     */
    int (*read)(const char *path, const struct job_sink *sink, const struct warner *warner,
                struct error *error);
    const char *operand; /* FILE or RUN_DIR */
    /* A folder below `path` that may hold jobmon's job folders, or NULL. */
    const char *folders_below;
};

/* By the rows of model/sources.def. A source that is no history has no `read`. */
extern const struct importer importers[SOURCE_COUNT];

/* Their names, as "|NAME|NAME". */
extern const char importer_names[];
