/* The syntax of one line of a config file: taking it apart, and quoting a value for it. */
#pragma once

#include "config/schema.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define QUOTE_NOT_CLOSED "the quote is not closed on this line"

enum {
    CONFIG_VALUE_SIZE = 8192
};

struct config_value {
    char text[CONFIG_VALUE_SIZE];
    bool is_literal; /* it stood in single quotes, so $ and ~ mean nothing */
};

/* Drops white space from both ends, the no-break space of word processors too. */
struct span config_trim(struct span text);

/* Whether `text`, which is trimmed, is empty or a comment. */
bool config_is_comment(struct span text);

/* These refuse control characters other than a tab, and a value that is too long. */
int config_check_characters(struct span text, struct error *error);
int config_check_length(size_t length, struct error *error);

/* Takes "KEY =" off a trimmed line. `key` is in lower case, with underscores for dashes. */
int config_take_key(struct span *line, char key[CONFIG_NAME_SIZE], struct error *error);

/* Reads the rest of the line. Shell text stays whole unless one pair of quotes encloses it. */
int config_read_value(struct span text, bool is_shell_text, struct config_value *value,
                      struct error *error);

/* Whether `text` is one of `words`, which have spaces between them. Any case. */
bool config_is_one_of(const char *text, const char *words);

int config_read_switch(const char *text, bool *is_on, struct error *error);

/* The length of the character that `text` starts with, or 0 if it needs an escape. */
size_t config_printable_length(const char *text);

/* Prints `value` so that config_read_value() gives it back, even with a comment after it. */
void config_print_value(const char *value, bool is_shell_text, FILE *out);

/* Prints a line's end, after a comment with `origin` unless that is NULL. */
void config_end_line(const char *origin, FILE *out);
