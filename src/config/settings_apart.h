/* Reading the settings for a process that a job is waiting for. */
#pragma once

#include "config/settings.h"

/*
 * Like settings_load(), but a child reads the files and looks up the user's home. If it hangs or
 * dies, that is one problem, and only the defaults and variables apply. The origins and
 * `section_values`, which only `config` prints, are not kept.
 */
int settings_load_apart(struct settings *settings, const char *config_file,
                        const struct warner *warner);
