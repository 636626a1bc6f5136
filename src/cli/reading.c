/* What the commands that print data share. */
#include "cli/reading.h"

#include <inttypes.h>
#include <stdarg.h>

#include "cli/message.h"

const struct option_spec format_options[] = {
    {"format", ROW_FORMAT_NAMES, "how to print; the default is a table"},
    {0},
};

const struct row_format *format_from_options(const struct invocation *invocation)
{
    return row_format_find(option_text(invocation, "format", "table"));
}

int reading_open_store(const struct invocation *invocation, struct store **store)
{
    struct error error;
    char room[PATH_MAX];
    const char *path = settings_database_to_read(&invocation->settings, room);
    int result = store_open(store, path, STORE_READ, &error);
    if (result == 0)
        store_use_families(*store, &invocation->settings.families);
    return result < 0 && result != -ENOENT ? say_failure(&error) : 0;
}

void reading_say_no_rows(const struct invocation *invocation, struct store *store)
{
    int64_t count = 0;
    char room[PATH_MAX];
    const char *path = settings_database_to_read(&invocation->settings, room);
    bool is_sites_copy = path == room;
    if (store && store_count_jobs(store, NULL, &count, NULL) < 0) {
        say("no job matches");
    } else if (count > 0) {
        say("no job matches, of %" PRId64 " in the database", count);
        say("filters match exactly; %s adds new jobs, and 'jobmon report' lists them",
            is_sites_copy ? "the site" : "'jobmon load'");
    } else {
        say(store ? "no jobs yet in %s" : "no database yet at %s", path);
        say("%s", is_sites_copy
                      ? "the site loads your jobs from time to time; 'jobmon top' and 'jobmon show "
                        "ID' have them at once"
                      : "put 'jobmon start' in a job script, run it, then run 'jobmon load'");
    }
}

void reading_print_note(const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct terminal terminal = terminal_of(stdout);
    terminal_print_wrapped(&terminal, "", text, stdout);
}
