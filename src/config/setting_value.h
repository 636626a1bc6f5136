/* One setting's value, to and from text, by its type. */
#pragma once

#include "config/config_path.h"
#include "config/settings.h"

enum setting_type {
    TYPE_PATH,
    TYPE_PATH_TEMPLATE,
    TYPE_PATH_PER_USER, /* a template that must hold %u */
    TYPE_CGROUP,
    TYPE_COMMAND,
    TYPE_CHOICE, /* one of the words in its value's name */
    TYPE_TIME,
    TYPE_TIME_OR_OFF,
    TYPE_SWITCH,
};

struct setting {
    struct setting_key names;
    enum setting_type type;
    size_t offset;
    const char *fallback; /* as a file would spell it; NULL if the setting may be unset */
};

int setting_set(struct settings *settings, const struct setting *row, const char *text,
                struct path_rules rules, struct error *error);

/* As a file would spell it, or NULL if it is unset. It may lie in `room`. */
const char *setting_get(const struct settings *settings, const struct setting *row,
                        struct label *room);

void setting_free(struct settings *settings, const struct setting *row);

/* Puts a copy of `text` in place of *member, or NULL for "". Returns 0 or -ENOMEM. */
int setting_replace_text(char **member, const char *text);
