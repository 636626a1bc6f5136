/* The keys and sections that a config file may hold, and what is read for each key. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
    CONFIG_NAME_SIZE = 64,
    CONFIG_SECTION_KEYS = 8, /* with the one that ends them */
};

/* A key with its value, as the file has it. */
struct config_entry {
    const struct config_section *section; /* NULL outside a section */
    const char *title;                    /* of the section */
    const struct config_key *key;
    const char **values;
    size_t value_count; /* 1, unless the key is a list */
    bool is_literal;    /* it stood in single quotes, so $ and ~ mean nothing */
    const char *path;
    const char *origin; /* PATH:LINE */
};

struct config_key {
    const char *name;
    /* In a section. It may put a value's usual spelling in its place. */
    int (*set)(void *member, struct config_entry *entry, struct error *error);
    bool is_list;       /* in a section: {"a", "b"} */
    bool is_shell_text; /* outside one: #, $ and quotes are the shell's */
};

/* NAME TITLE { KEY = VALUE ... } */
struct config_section {
    const char *name;
    size_t offset; /* of the member of the settings that its keys set */
    int (*check_title)(const char *title, struct error *error); /* NULL: any title */
    struct config_key keys[CONFIG_SECTION_KEYS];
};

/* Each array of keys or sections ends with a NULL name. */
struct config_schema {
    const struct config_key *keys;
    const struct config_section *sections;
};

/* Returns the key's place in `keys`, or -EINVAL. */
int config_find_key(const struct config_key *keys, const char *name, struct error *error);

/* Whether `name` may be a misspelling of `known`. */
bool config_name_resembles(const char *name, const char *known);

/* Says that there is no such `what`, and returns -EINVAL. `similar` may be NULL. */
int config_unknown(const char *what, const char *name, const char *similar, struct error *error);
