/* The tables of settings and sections, and the order in which their sources apply. */
#include "config/settings.h"

#include <fcntl.h>
#include <string.h>

#include "base/self.h"
#include "base/user.h"
#include "config/config_file.h"
#include "config/config_line.h"
#include "config/family_section.h"
#include "config/finding_section.h"
#include "config/parse.h"
#include "config/setting_value.h"

#define AT(member) offsetof(struct settings, member)

// clang-format off
static const struct setting table[] = {
    {{"cgroup_root", "cgroup-root", "JOBMON_CGROUP_ROOT", "DIR",
      "stands for /sys/fs/cgroup (default: from the mount table)"},
     TYPE_PATH, AT(cgroup_root), NULL},
    {{"cgroup_parent", "cgroup-parent", "JOBMON_CGROUP_PARENT", "CGROUP",
      "a delegated cgroup under which run may create one for its command"},
     TYPE_CGROUP, AT(cgroup_parent), NULL},
    {{"interval", "interval", "JOBMON_INTERVAL", "TIME",
      "the time between polls, such as 250ms or 2m (default: 1s)"},
     TYPE_TIME, AT(interval_ms), "1s"},
    {{"spool_dir", "spool-dir", "JOBMON_SPOOL_DIR", "DIR",
      "where job folders go; %u is the user (default: $XDG_STATE_HOME/jobmon/spool)"},
     TYPE_PATH_TEMPLATE, AT(spool_dir), "$XDG_STATE_HOME/jobmon/spool"},
    {{"database", "database", "JOBMON_DATABASE", "FILE",
      "the SQLite database (default: $XDG_STATE_HOME/jobmon/jobmon.db)"},
     TYPE_PATH, AT(database), "$XDG_STATE_HOME/jobmon/jobmon.db"},
    {{"user_databases", "user-databases", "JOBMON_USER_DATABASES", "FILE",
      "where root also keeps each user's rows, for that user alone; %u is the user"},
     TYPE_PATH_PER_USER, AT(user_databases), NULL},
    {{"stall_after", "stall-after", "JOBMON_STALL_AFTER", "TIME",
      "no progress for this long is a stall; 0 turns that off (default: 10m)"},
     TYPE_TIME_OR_OFF, AT(stall_after_ms), "10m"},
    {{"on_stall", "on-stall", "JOBMON_ON_STALL", "COMMAND",
      "a shell command to run once a stall; its output joins the snapshot"},
     TYPE_COMMAND, AT(on_stall), NULL},
    {{"on_stall_timeout", "on-stall-timeout", "JOBMON_ON_STALL_TIMEOUT", "TIME",
      "how long that command may take (default: 30s)"},
     TYPE_TIME, AT(on_stall_timeout_ms), "30s"},
    {{"stall_command_lines", "stall-command-lines", "JOBMON_STALL_COMMAND_LINES", "BOOLEAN",
      "put command lines, which may hold secrets, in a stall's snapshot (default: false)"},
     TYPE_SWITCH, AT(stall_command_lines), "false"},
    {{"summary", "summary", "JOBMON_SUMMARY", NULL,
      "at the job's end, print on stderr what it used; --summary=false turns that off"},
     TYPE_SWITCH, AT(summary), "false"},
    {{"gpu", "gpu", "JOBMON_GPU", "auto|on|off",
      "whether to measure GPUs; auto looks only where the job may have one (default: auto)"},
     TYPE_CHOICE, AT(gpu), "auto"},
};

static const struct config_section sections[] = {
    {"finding", AT(findings), finding_section_check_kind,
     {{"enabled", finding_section_set_enabled}, {"threshold", finding_section_set_threshold}}},
    {"family", AT(families), family_section_check_name,
     {{"names", family_section_set_names, .is_list = true}}},
    {0},
};
// clang-format on

_Static_assert(ARRAY_LENGTH(table) == SETTING_COUNT, "update SETTING_COUNT");

const struct setting_key *setting_key(size_t setting)
{
    return &table[setting].names;
}

static size_t setting_at(size_t offset)
{
    size_t setting = 0;
    while (table[setting].offset != offset)
        setting++;
    return setting;
}

static bool has_default_database(const struct settings *settings)
{
    const char *origin = settings->origins[setting_at(AT(database))];
    return !origin || strcmp(origin, "default") == 0;
}

static void begin_source(struct settings *settings)
{
    settings->inherits_user_databases = settings->user_databases != NULL;
}

/*
 * The users' databases are copies of the one that was named with them. Whoever names another means
 * that one: root must not copy it over theirs, nor a user be given their own in its place.
 */
static int set_database(struct settings *settings, const char *text, struct path_rules rules,
                        const char *origin, struct error *error)
{
    char former[PATH_MAX] = "";
    if (settings->inherits_user_databases && !has_default_database(settings))
        TEXT_COPY(former, settings->database);
    int result = setting_set(settings, &table[setting_at(AT(database))], text, rules, error);
    if (result < 0 || !former[0] || strcmp(former, settings->database) == 0)
        return result;
    setting_replace_text(&settings->user_databases, "");
    return setting_replace_text(&settings->origins[setting_at(AT(user_databases))], origin);
}

static int assign(struct settings *settings, size_t setting, const char *text,
                  struct path_rules rules, const char *origin, struct error *error)
{
    const struct setting *row = &table[setting];
    int result = row->offset == AT(database) ? set_database(settings, text, rules, origin, error)
                                             : setting_set(settings, row, text, rules, error);
    if (result == 0 && row->offset == AT(user_databases))
        settings->inherits_user_databases = false;
    if (result == 0)
        result = setting_replace_text(&settings->origins[setting], origin);
    return result == -ENOMEM ? error_no_memory(error) : result;
}

/* Goes on after a failure: a job's monitor starts with whatever settings there are. */
static int apply_defaults(struct settings *settings)
{
    bool lacks_memory = false;
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        const struct setting *row = &table[setting];
        struct path_rules rules = {.expands_variables = true};
        /* With no home folder, the two paths stay unset. */
        if (row->fallback)
            lacks_memory |= setting_set(settings, row, row->fallback, rules, NULL) == -ENOMEM;
        lacks_memory |= setting_replace_text(&settings->origins[setting], "default") < 0;
    }
    return lacks_memory ? -ENOMEM : 0;
}

static int take_section_entry(struct settings *settings, struct config_entry *entry,
                              struct error *error)
{
    int result = entry->key->set((char *)settings + entry->section->offset, entry, error);
    return result < 0 ? result : section_values_put(&settings->section_values, entry);
}

struct file_context {
    struct settings *settings;
    struct config_key keys[SETTING_COUNT + 1];
};

static int take_entry(void *context, struct config_entry *entry, struct error *error)
{
    struct file_context *file = context;
    if (entry->section)
        return take_section_entry(file->settings, entry, error);
    struct path_rules rules = {
        .expands_home = !entry->is_literal,
        .expands_variables = !entry->is_literal,
        .beside = entry->path,
    };
    return assign(file->settings, (size_t)(entry->key - file->keys), entry->values[0], rules,
                  entry->origin, error);
}

int settings_apply_text(struct settings *settings, struct span content, const char *path,
                        const struct warner *warner)
{
    struct file_context file = {settings};
    begin_source(settings);
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        file.keys[setting].name = table[setting].names.key;
        file.keys[setting].is_shell_text = table[setting].type == TYPE_COMMAND;
    }
    return config_parse(content, path, &(struct config_schema){file.keys, sections},
                        &(struct config_sink){take_entry, &file}, warner);
}

static int apply_file(struct settings *settings, const char *path, bool must_exist,
                      const struct warner *warner)
{
    struct error error;
    AUTO_FREE char *content = NULL;
    ssize_t length = config_file_read(path, &content, &error);
    if (length == 0 || (length == -ENOENT && !must_exist))
        return 0;
    if (length > 0)
        return settings_apply_text(settings, (struct span){content, (size_t)length}, path, warner);
    warner_say(warner, "%s", error.text);
    return 1;
}

/* Adds two counts of problems, of which either may be a failure. */
static int add_problems(int first, int second)
{
    return first < 0 || second < 0 ? MIN(first, second) : first + second;
}

static int apply_files(struct settings *settings, const char *named, const struct warner *warner)
{
    if (!named || !named[0])
        named = getenv("JOBMON_CONFIG");
    if (named && named[0])
        return apply_file(settings, named, true, warner);
    char path[PATH_MAX];
    int problems = 0;
    if (self_site_config(path, sizeof path))
        problems = apply_file(settings, path, false, warner);
    if (config_path_xdg(path, "XDG_CONFIG_HOME") &&
        text_append(path, sizeof path, "/jobmon/jobmon.conf"))
        problems = add_problems(problems, apply_file(settings, path, false, warner));
    return problems;
}

/* The shell has expanded variables already, but leaves the ~ of --flag=~/path. */
static const struct path_rules rules_after_shell = {.expands_home = true};

static int apply_variables(struct settings *settings, const struct warner *warner)
{
    int problems = 0;
    begin_source(settings);
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        struct error error;
        const char *name = table[setting].names.variable;
        const char *value = getenv(name);
        int result = value && value[0]
                         ? assign(settings, setting, value, rules_after_shell, name, &error)
                         : 0;
        if (result < 0) {
            warner_say(warner, "%s: %s", name, error.text);
            problems++;
        }
    }
    return problems;
}

int settings_load(struct settings *settings, const char *config_file, const struct warner *warner)
{
    *settings = (struct settings){0};
    int problems = apply_defaults(settings);
    problems = add_problems(problems, apply_files(settings, config_file, warner));
    problems = add_problems(problems, apply_variables(settings, warner));
    /* Flags come next. */
    begin_source(settings);
    return problems;
}

int settings_restore(struct settings *settings, size_t setting, const char *value)
{
    return setting_set(settings, &table[setting], value, (struct path_rules){0}, NULL);
}

int settings_apply_flag(struct settings *settings, size_t setting, const char *value,
                        struct error *error)
{
    char origin[CONFIG_NAME_SIZE];
    TEXT_FORMAT(origin, "--%s", table[setting].names.flag);
    return assign(settings, setting, value, rules_after_shell, origin, error);
}

const char *settings_database_to_read(const struct settings *settings, char room[PATH_MAX])
{
    const char *database = settings->database;
    if (!settings->user_databases || geteuid() == 0 ||
        (database && faccessat(AT_FDCWD, database, R_OK, AT_EACCESS) == 0))
        return database;
    /* The site's file may also be on a disk that only the loader's host has. */
    bool is_the_sites = (database && errno == EACCES) || !has_default_database(settings);
    char user[LOGIN_NAME_MAX];
    user_name(geteuid(), user, sizeof user);
    bool fits = text_expand(room, PATH_MAX, settings->user_databases, "u", (const char *[]){user});
    return fits && (is_the_sites || access(room, F_OK) == 0) ? room : database;
}

bool settings_default_database(char path[PATH_MAX])
{
    return config_path_resolve(path, table[setting_at(AT(database))].fallback,
                               &(struct path_rules){.expands_variables = true}, NULL) == 0;
}

const char *settings_value(const struct settings *settings, size_t setting, struct label *room)
{
    return setting_get(settings, &table[setting], room);
}

void settings_print(const struct settings *settings, bool with_origins, FILE *out)
{
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        struct label room;
        const char *value = settings_value(settings, setting, &room);
        /* A file cannot unset what has a default. */
        bool can_be_said = value || !table[setting].fallback;
        fprintf(out, "%s%s = ", can_be_said ? "" : "# ", table[setting].names.key);
        config_print_value(value ? value : "", table[setting].type == TYPE_COMMAND, out);
        config_end_line(with_origins ? settings->origins[setting] : NULL, out);
    }
    section_values_print(&settings->section_values, with_origins, out);
}

void settings_free(struct settings *settings)
{
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        setting_free(settings, &table[setting]);
        free(settings->origins[setting]);
    }
    free(settings->findings.kinds);
    family_rules_free(&settings->families);
    section_values_free(&settings->section_values);
    *settings = (struct settings){0};
}
