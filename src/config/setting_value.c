/* The types of settings. */
#include "config/setting_value.h"

#include <inttypes.h>
#include <string.h>

#include "config/config_line.h"

#define LONGEST_TIME_MS (3650 * DAY_MS)

static bool is_text(const struct setting *row)
{
    return row->type != TYPE_TIME && row->type != TYPE_TIME_OR_OFF && row->type != TYPE_SWITCH;
}

static void *member_of(const struct settings *settings, const struct setting *row)
{
    return (char *)settings + row->offset;
}

static int set_time(int64_t *member, const char *text, bool may_be_off, struct error *error)
{
    int64_t time_ms = 0;
    bool off = may_be_off && config_is_one_of(text, "off never none");
    int result = off ? 0 : parse_duration_ms(span_of(text), &time_ms);
    if (result == -EINVAL)
        return error_set(error, EINVAL, "'%.80s' is not a time such as 250ms, 10s or 2m", text);
    if (result < 0 || time_ms > LONGEST_TIME_MS)
        return error_set(error, ERANGE, "'%.80s' is longer than 3650d", text);
    if (time_ms == 0 && (!may_be_off || strpbrk(text, "123456789")))
        return error_set(error, ERANGE, "'%.80s' is shorter than 1ms", text);
    *member = time_ms;
    return 0;
}

int setting_replace_text(char **member, const char *text)
{
    char *copy = text[0] ? strdup(text) : NULL;
    if (text[0] && !copy)
        return -ENOMEM;
    free(*member);
    *member = copy;
    return 0;
}

static int set_choice(char **member, const char *text, const char *choices, struct error *error)
{
    struct span choice;
    for (struct span rest = span_of(choices); span_split(&rest, '|', &choice);) {
        if (span_equals(choice, text))
            return setting_replace_text(member, text);
    }
    return error_set(error, EINVAL, "'%.80s' is not one of %s", text, choices);
}

static bool differs_by_user(const char *template)
{
    char one[PATH_MAX], other[PATH_MAX];
    text_expand(one, sizeof one, template, "u", (const char *[]){"1"});
    text_expand(other, sizeof other, template, "u", (const char *[]){"2"});
    return strcmp(one, other) != 0;
}

int setting_set(struct settings *settings, const struct setting *row, const char *text,
                struct path_rules rules, struct error *error)
{
    void *member = member_of(settings, row);
    if (!text[0] && row->fallback)
        return error_set(error, EINVAL, "the value is missing");
    if (config_check_length(strlen(text), error) < 0)
        return -E2BIG;
    if (row->type == TYPE_SWITCH)
        return config_read_switch(text, member, error);
    if (row->type == TYPE_CHOICE)
        return set_choice(member, text, row->names.value_name, error);
    if (!is_text(row))
        return set_time(member, text, row->type == TYPE_TIME_OR_OFF, error);
    if (row->type == TYPE_COMMAND || !text[0])
        return setting_replace_text(member, text);
    char path[PATH_MAX];
    rules.is_template = row->type == TYPE_PATH_TEMPLATE || row->type == TYPE_PATH_PER_USER;
    rules.may_stay_relative = row->type == TYPE_CGROUP;
    int result = config_path_resolve(path, text, &rules, error);
    if (result == 0 && row->type == TYPE_PATH_PER_USER && !differs_by_user(path))
        return error_set(error, EINVAL, "'%.80s' lacks %%u, which stands for the user", text);
    return result < 0 ? result : setting_replace_text(member, path);
}

/* In the largest unit that keeps it exact. */
static const char *spell_time(int64_t time_ms, struct label *room)
{
    static const struct {
        const char *name;
        int64_t length_ms;
    } units[] = {{"d", DAY_MS}, {"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1}};
    size_t unit = 0;
    while (time_ms % units[unit].length_ms)
        unit++;
    TEXT_FORMAT(room->text, "%" PRId64 "%s", time_ms / units[unit].length_ms,
                time_ms ? units[unit].name : "");
    return room->text;
}

const char *setting_get(const struct settings *settings, const struct setting *row,
                        struct label *room)
{
    const void *member = member_of(settings, row);
    if (row->type == TYPE_SWITCH)
        return *(const bool *)member ? "true" : "false";
    return is_text(row) ? *(char *const *)member : spell_time(*(const int64_t *)member, room);
}

void setting_free(struct settings *settings, const struct setting *row)
{
    if (is_text(row))
        free(*(char **)member_of(settings, row));
}
