/* Reading a scheduler's own history. */
#pragma once

#include "model/job_sink.h"

struct history_source {
    const char *name;    /* for --from */
    const char *operand; /* FILE or RUN_DIR */
    const char *help;
    /*
     * Delivers each attempt in `path` once, in bounded memory. What cannot be read goes to `warner`
     * with its line, and the rest is delivered. Returns the number of such problems, or a negative
     * errno if the whole input is refused.
     */
    int (*read)(const char *path, const struct job_sink *sink, const struct warner *warner,
                struct error *error);
    /* A folder below `path` that may hold jobmon's job folders, or NULL. */
    const char *folders_below;
};

/* Ends with a row whose name is NULL. */
extern const struct history_source history_sources[];
