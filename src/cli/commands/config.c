/* jobmon config: prints the settings in force. */
#include "cli/message.h"
#include "render/rows.h"

static const struct option_spec options[] = {
    {"verbose", NULL, "also say where each value came from"},
    {"format", "table|csv|json", "print a row a setting, with its key, value and origin"},
    {0},
};

static int print_rows(const struct settings *settings, const struct row_format *format,
                      struct error *error)
{
    static const struct column key = {"key", "KEY", CELL_TEXT, "the setting"};
    static const struct column value = {"value", "VALUE", CELL_TEXT, "as its flag would take it"};
    static const struct column origin = {"origin", "FROM", CELL_TEXT, "where the value came from"};
    static const struct column *const columns[] = {&key, &value, &origin};
    static const struct table_layout layout = {.whole = "key value origin"};
    struct row_writer *writer = NULL;
    int result = rows_begin(&writer, format, columns, ARRAY_LENGTH(columns), stdout, error);
    if (result >= 0)
        rows_set_layout(writer, &layout);
    for (size_t setting = 0; setting < SETTING_COUNT && result >= 0; setting++) {
        struct label room;
        const union cell cells[] = {
            {.text = setting_key(setting)->key},
            {.text = settings_value(settings, setting, &room)},
            {.text = settings->origins[setting]},
        };
        result = rows_add(writer, cells, error);
    }
    for (size_t i = 0; i < settings->section_values.count && result >= 0; i++) {
        const struct section_value *item = &settings->section_values.items[i];
        char name[256];
        TEXT_FORMAT(name, "%s.%.200s.%s", item->section, item->title, item->key);
        const union cell cells[] = {{.text = name}, {.text = item->text}, {.text = item->origin}};
        result = rows_add(writer, cells, error);
    }
    return rows_end(writer, result, error);
}

static int run(const struct invocation *invocation)
{
    struct error error;
    const char *format = option_text(invocation, "format", NULL);
    if (!format)
        settings_print(&invocation->settings, option_given(invocation, "verbose"), stdout);
    else if (print_rows(&invocation->settings, row_format_find(format), &error) < 0)
        return say_failure(&error);
    return EXIT_SUCCESS;
}

const struct command config_command = {
    .name = "config",
    .summary = "print the settings in force",
    .description =
        "Prints the settings in force, a 'key = value' line each, and then what sections "
        "such as 'finding' have set. The output is a valid config file.\n"
        "A flag beats its variable (JOBMON_INTERVAL for --interval), which beats "
        "$XDG_CONFIG_HOME/jobmon/jobmon.conf, which beats the site's jobmon.conf. --config or "
        "JOBMON_CONFIG takes the place of both files. A bad line or variable is named, and the "
        "exit status is then 1.",
    .example = "jobmon config --verbose\n"
               "jobmon config --config new.conf   # check a file before installing it",
    .options = {options},
    .settings = "cgroup_root cgroup_parent interval spool_dir database user_databases "
                "stall_after on_stall on_stall_timeout stall_command_lines summary gpu",
    .run = run,
};
