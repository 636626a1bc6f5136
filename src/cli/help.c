/* Help, made from the command table. */
#include "cli/help.h"

#include <ctype.h>
#include <string.h>

#include "cli/arguments.h"

enum {
    HELP_WIDTH = 79,
    OPTION_HELP_INDENT = 28,
};

/* Prints words from column `indent`, where the line already stands, and ends the line. */
static void print_wrapped(struct span text, size_t indent, FILE *out)
{
    size_t column = indent;
    struct span word;
    while (span_split(&text, ' ', &word)) {
        if (column > indent && column + 1 + word.length > HELP_WIDTH) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        const char *gap = column > indent ? " " : "";
        fprintf(out, "%s%.*s", gap, (int)word.length, word.start);
        column += strlen(gap) + word.length;
    }
    fputc('\n', out);
}

static void print_option(const struct option_spec *option, FILE *out)
{
    int used = fprintf(out, "  --%s%s%s", option->name, option->value_name ? " " : "",
                       option->value_name ? option->value_name : "");
    if (used > OPTION_HELP_INDENT - 2) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s", OPTION_HELP_INDENT - used, "");
    print_wrapped(span_of(option->help), OPTION_HELP_INDENT, out);
}

static void print_options(const struct option_spec *list, FILE *out)
{
    for (; list && list->name; list++)
        print_option(list, out);
}

static void print_settings(const char *keys, FILE *out)
{
    fputs("\nSettings, which can also stand in jobmon.conf(5):\n", out);
    struct span name;
    for (struct span rest = span_of(keys); span_split(&rest, ' ', &name);) {
        for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
            const struct setting_key *key = setting_key(setting);
            if (span_equals(name, key->key))
                print_option(&(struct option_spec){key->flag, key->value_name, key->help}, out);
        }
    }
}

void help_print_command(const struct command *command, FILE *out)
{
    struct span line;
    fprintf(out, "Usage: jobmon %s [OPTION...]%s%s\n", command->name, command->operands ? " " : "",
            command->operands ? command->operands : "");
    for (struct span rest = span_of(command->description); span_split(&rest, '\n', &line);) {
        fputc('\n', out);
        print_wrapped(line, 0, out);
    }
    fputs("\nOptions:\n", out);
    for (size_t i = 0; i < ARRAY_LENGTH(command->options); i++)
        print_options(command->options[i], out);
    print_options(common_options, out);
    if (command->settings)
        print_settings(command->settings, out);
    fputs("\nExample:\n", out);
    for (struct span rest = span_trim(span_of(command->example)); span_split(&rest, '\n', &line);)
        fprintf(out, "  %.*s\n", (int)line.length, line.start);
}

void help_print_overview(FILE *out)
{
    fputs("Usage: jobmon COMMAND [OPTION...]\n\n"
          "Measures what a batch job really uses, and explains how it ended.\n\n"
          "Commands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        const char *summary = (*command)->summary;
        fprintf(out, "  %-9s %c%s\n", (*command)->name, toupper((unsigned char)summary[0]),
                summary + 1);
    }
    fputs("\nExample:\n"
          "  jobmon start                  # near the top of a job script\n"
          "  jobmon load && jobmon report  # afterwards\n\n"
          "See 'jobmon COMMAND --help', 'jobmon --version' and jobmon(1).\n",
          out);
}
