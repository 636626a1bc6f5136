/* A job's KEY=VALUE labels, in a block without pointers. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
    TAGS_MAX_COUNT = 64,
    TAGS_MAX_BYTES = 4096,
};

/* Zeroed, it is empty. */
struct tags {
    size_t length;
    char packed[TAGS_MAX_BYTES]; /* key, NUL, value, NUL, and so on */
};

struct tag {
    const char *key, *value;
};

/* Adds a tag from "KEY=VALUE". A later value for a key replaces the earlier. */
int tags_add(struct tags *tags, const char *assignment, struct error *error);
int tags_set(struct tags *tags, struct span key, struct span value, struct error *error);

/* NULL if there is no such tag. */
const char *tags_get(const struct tags *tags, const char *key);

/* for (struct tag tag = {0}; tags_next(tags, &tag);) */
bool tags_next(const struct tags *tags, struct tag *tag);
