/* Shortens a column of text in the middle, without making two values look the same. */
#pragma once

#include "render/terminal.h"

/* A longer text keeps `head` columns of its start, then an ellipsis, then its end. */
struct cut {
    size_t width;
    size_t head;
};

/*
 * Finds a cut of `width` columns, or as few more as it takes to keep different texts different.
 * `texts` are escaped, and `stride` apart. Returns 0 or -ENOMEM.
 */
int cut_find(const struct terminal *terminal, char *const texts[], size_t count, size_t stride,
             size_t width, struct cut *cut);

/* Returns `text` itself if it is short enough, else `buffer`. */
const char *cut_apply(const struct terminal *terminal, struct cut cut, const char *text,
                      char *buffer, size_t size);
