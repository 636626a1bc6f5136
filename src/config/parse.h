/* Parsing a config file with libconfuse. */
#pragma once

#include "config/schema.h"

/* Takes the entries in the file's order. A failure with its cause makes that line a bad one. */
struct config_sink {
    int (*take)(void *context, struct config_entry *entry, struct error *error);
    void *context;
};

/* Bad lines go to `warner` as "PATH:LINE: cause". Returns their number, or -ENOMEM. */
int config_parse(struct span content, const char *path, const struct config_schema *schema,
                 const struct config_sink *sink, const struct warner *warner);
