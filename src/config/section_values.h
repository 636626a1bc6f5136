/* The values that sections have set, kept as text for `jobmon config`. */
#pragma once

#include "config/schema.h"

struct section_value {
    const char *section, *key;
    char *title;
    char *text; /* as a section spells it */
    char *origin;
};

/* The values of one section follow one another. */
struct section_values {
    struct section_value *items;
    size_t count, capacity;
};

/* Replaces an earlier value of the same key. Returns 0 or -ENOMEM. */
int section_values_put(struct section_values *values, const struct config_entry *entry);

void section_values_print(const struct section_values *values, bool with_origins, FILE *out);

void section_values_free(struct section_values *values);
