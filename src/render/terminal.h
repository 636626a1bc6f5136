/* What the reader's screen can show, and laying text out on it. */
#pragma once

#include "base/text.h"

struct terminal {
    size_t width;     /* $COLUMNS, else the terminal's, else 80 */
    size_t height;    /* 0 unless it is a terminal that can be redrawn */
    bool is_utf8;     /* else everything printed is ASCII */
    bool is_coloured; /* a terminal, and NO_COLOR is unset or empty */
};

#define STYLE_BOLD "\033[1m"
#define STYLE_FAINT "\033[2m"
#define STYLE_RED "\033[31m"
#define STYLE_GREEN "\033[32m"
#define STYLE_YELLOW "\033[33m"
#define STYLE_CYAN "\033[36m"
#define STYLE_RESET "\033[0m"

/* Sets LC_CTYPE, and no other part of the locale, from the environment. */
struct terminal terminal_of(FILE *out);

/* `style` if the terminal has colours, else "". */
const char *terminal_style(const struct terminal *terminal, const char *style);

/* Bytes that the terminal cannot show as text become \xNN. Returns `buffer`. */
const char *terminal_escape(const struct terminal *terminal, char *buffer, size_t size,
                            struct span text);

/* The columns that escaped text takes. */
size_t terminal_text_width(struct span text);

/* The longest start, or end, of escaped text that takes at most `width` columns. */
struct span terminal_text_head(struct span text, size_t width);
struct span terminal_text_tail(struct span text, size_t width);

/* Escapes `text` and prints it after `lead`, with further lines indented as far. Ends the line. */
void terminal_print_wrapped(const struct terminal *terminal, const char *lead, const char *text,
                            FILE *out);
