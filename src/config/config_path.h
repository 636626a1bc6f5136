/* Paths in settings: ~, $VARIABLE and relative paths become absolute ones. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "base/text.h"

struct path_rules {
    bool expands_home;
    bool expands_variables;
    bool is_template;       /* a % in what is put in is doubled */
    bool may_stay_relative; /* it is no file's path */
    const char *beside;     /* a relative path starts from this file's folder; NULL: from "." */
};

int config_path_resolve(char path[PATH_MAX], const char *text, const struct path_rules *rules,
                        struct error *error);

/* The folder that an XDG variable names, else its standard place. False if no home is known. */
bool config_path_xdg(char path[PATH_MAX], const char *variable);
