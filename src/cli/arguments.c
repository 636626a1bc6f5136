/*
 * Splits a command line into options and operands. getopt_long() is not used because it accepts
 * abbreviations, and a script that used one would break when a later release adds an option.
 */
#include "cli/arguments.h"

#include <string.h>

#include "cli/message.h"

enum {
    MOST_OPTIONS = 4096
};

const struct option_spec common_options[] = {
    {"config", "FILE", "read settings from FILE, not from the site's and the user's files"},
    {"help", NULL, "show this help"},
    {0},
};

static bool find_in(const struct option_spec *list, struct span name, struct option_spec *found)
{
    for (; list && list->name; list++) {
        if (span_equals(name, list->name)) {
            *found = *list;
            return true;
        }
    }
    return false;
}

/* A setting whose flag takes no value may still be given one, after "=". */
static bool find_option(const struct command *command, struct span name, struct option_spec *found,
                        const char **implied_value)
{
    for (size_t i = 0; i < ARRAY_LENGTH(command->options); i++) {
        if (find_in(command->options[i], name, found))
            return true;
    }
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        const struct setting_key *key = setting_key(setting);
        if (span_equals(name, key->flag)) {
            *found = (struct option_spec){key->flag, "VALUE", key->help};
            *implied_value = key->value_name ? NULL : "true";
            return true;
        }
    }
    return find_in(common_options, name, found);
}

static bool is_a_choice(const char *value_name, struct span value)
{
    struct span choice;
    for (struct span rest = span_of(value_name); span_split(&rest, '|', &choice);) {
        if (choice.length == value.length && !memcmp(choice.start, value.start, value.length))
            return true;
    }
    return !strchr(value_name, '|');
}

static bool is_allowed(const struct option_spec *spec, const char *value)
{
    struct span item;
    if (!spec->is_list || !strchr(value, ','))
        return is_a_choice(spec->value_name, span_of(value));
    for (struct span rest = span_of(value); span_split(&rest, ',', &item);) {
        if (!is_a_choice(spec->value_name, span_trim(item)))
            return false;
    }
    return true;
}

/* Takes the option at **cursor, and its value if that is a word of its own. */
static int take_option(struct invocation *invocation, char ***cursor)
{
    const char *word = strcmp(**cursor, "-h") == 0 ? "--help" : **cursor;
    struct span rest = span_of(word);
    struct span name;
    struct option_spec spec;
    const char *implied_value = NULL;
    if (!span_skip_prefix(&rest, "--") || !span_split(&rest, '=', &name) ||
        !find_option(invocation->command, name, &spec, &implied_value))
        return say_usage(invocation, "unknown option '%.80s'", word);
    const char *value = rest.start ? rest.start : implied_value;
    if (!spec.value_name && value)
        return say_usage(invocation, "--%s takes no value", spec.name);
    if (spec.value_name && !value && !(value = *++*cursor))
        return say_usage(invocation, "--%s needs a value", spec.name);
    if (spec.value_name && !is_allowed(&spec, value))
        return say_usage(invocation, "--%s takes %s, not '%.80s'", spec.name, spec.value_name,
                         value);
    if (invocation->option_count == MOST_OPTIONS)
        return say_usage(invocation, "a command takes %d options at most", MOST_OPTIONS);
    invocation->options[invocation->option_count++] =
        (struct given_option){spec.name, value ? value : ""};
    return 0;
}

static int check_operands(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    int count = (int)invocation->operand_count;
    if (count < command->min_operands)
        return say_usage(invocation, "%s needs %s", command->name, command->operands);
    if (command->max_operands != ANY_NUMBER && count > command->max_operands)
        return say_usage(invocation, "unexpected argument '%.80s'",
                         invocation->operands[command->max_operands]);
    return 0;
}

int arguments_parse(struct invocation *invocation, char **arguments)
{
    /* Nothing is allocated, since a failure here would fail the job. */
    static struct given_option options[MOST_OPTIONS];
    invocation->options = options;
    invocation->operands = arguments;
    bool options_ended = false;
    for (char **cursor = arguments; *cursor; cursor++) {
        const char *word = *cursor;
        if (options_ended || word[0] != '-' || !word[1]) {
            invocation->operands[invocation->operand_count++] = *cursor;
            options_ended |= invocation->command->operands_are_a_command;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (take_option(invocation, &cursor) != 0) {
            return EXIT_USAGE;
        }
    }
    invocation->operands[invocation->operand_count] = NULL;
    return option_given(invocation, "help") ? 0 : check_operands(invocation);
}
