/* Histories in JSON. They can be far larger than memory, so jansson gets one object at a time. */
#pragma once

#include <jansson.h>

#include "import/input.h"

bool input_is_json(const struct input *input);

/* A negative result ends the reading. */
typedef int json_taker(void *context, json_t *object, int64_t line, struct error *error);

/*
 * Passes on each outermost object, or with `list` each object in its member of that name. One that
 * is damaged is named and left out. Returns 0 or a negative errno.
 */
int json_read_objects(struct input *input, const char *list, json_taker *take, void *context,
                      struct error *error);
