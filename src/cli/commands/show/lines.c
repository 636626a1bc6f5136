/* jobmon show: headings, and lines that begin with a label. */
#include "cli/commands/show/show.h"

void show_append_part(char *line, const char *before, const char *value)
{
    if (*value)
        text_append(line, SHOW_LINE_ROOM, "%s%s%s", *line ? ", " : "", before, value);
}

void show_print_field(const struct terminal *terminal, const char *label, char *line)
{
    char lead[SHOW_LABEL_WIDTH + 2];
    TEXT_FORMAT(lead, "%-*s ", SHOW_LABEL_WIDTH, label);
    if (*line)
        terminal_print_wrapped(terminal, lead, line, stdout);
    *line = '\0';
}

void show_print_heading(const struct terminal *terminal, const char *style, const char *text)
{
    char escaped[SHOW_LINE_ROOM];
    printf("%s%s%s%s\n", terminal_style(terminal, STYLE_BOLD), terminal_style(terminal, style),
           terminal_escape(terminal, escaped, sizeof escaped, span_of(text)),
           terminal_style(terminal, STYLE_RESET));
}
