/* The settings in force: defaults, then files, variables and flags. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "base/number.h"
#include "config/section_values.h"
#include "model/family.h"
#include "model/finding.h"

enum {
    SETTING_COUNT = 12
};

/* Text is NULL where it is unset. */
struct settings {
    char *cgroup_root;
    char *cgroup_parent;
    int64_t interval_ms;    /* 1 or more */
    char *spool_dir;        /* a template that may hold %u; NULL if no home folder is known */
    char *database;         /* NULL if no home folder is known */
    char *user_databases;   /* a template that holds %u */
    int64_t stall_after_ms; /* 0 turns stall detection off */
    char *on_stall;         /* a command for /bin/sh */
    int64_t on_stall_timeout_ms;
    bool stall_command_lines; /* put command lines in a stall's snapshot */
    bool summary;             /* print one at the end of a job that `start` monitors */
    char *gpu;                /* auto, on or off */
    struct finding_settings findings;
    struct family_rules families; /* settings_load_apart() leaves them out */

    char *origins[SETTING_COUNT]; /* where each value came from, for `config --verbose` */
    struct section_values section_values;
    bool inherits_user_databases; /* from a source before the one that is being applied */
};

struct setting_key {
    const char *key;        /* cgroup_root */
    const char *flag;       /* cgroup-root */
    const char *variable;   /* JOBMON_CGROUP_ROOT */
    const char *value_name; /* DIR; NULL for a flag that alone means true */
    const char *help;
};

/* Settings are numbered from 0 to SETTING_COUNT - 1. */
const struct setting_key *setting_key(size_t setting);

/*
 * Fills `settings` from the defaults, the files and the variables. `config_file` is --config, or
 * NULL. Each bad line or variable goes to `warner` and is skipped. Returns their number, or
 * -ENOMEM. In every case the caller calls settings_free().
 */
int settings_load(struct settings *settings, const char *config_file, const struct warner *warner);

/* Applies the content of a config file. Returns as settings_load() does. */
int settings_apply_text(struct settings *settings, struct span content, const char *path,
                        const struct warner *warner);

/* Applies a flag. The error gives the cause, without the flag's name. */
int settings_apply_flag(struct settings *settings, size_t setting, const char *value,
                        struct error *error);

/* A value as its flag would take it, or NULL if it is unset. The text may be kept in `room`. */
const char *settings_value(const struct settings *settings, size_t setting, struct label *room);

/* Sets what settings_value() gave, without expanding it again. The origin stays as it is. */
int settings_restore(struct settings *settings, size_t setting, const char *value);

/*
 * The database from which the caller's questions are answered: `database`, or their own of
 * `user_databases`, whose path is then put in `room`.
 */
const char *settings_database_to_read(const struct settings *settings, char room[PATH_MAX]);

/* Where the database is without any setting. False if no home folder is known. */
bool settings_default_database(char path[PATH_MAX]);

/* Prints a config file that gives these settings. */
void settings_print(const struct settings *settings, bool with_origins, FILE *out);

void settings_free(struct settings *settings);
