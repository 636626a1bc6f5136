/* The syntax of one line of a config file: taking it apart, and quoting a value for it. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

enum {
    CONFIG_KEY_SIZE = 64
};

struct config_value {
    char text[SETTING_VALUE_SIZE];
    bool is_literal; /* it stood in single quotes, so $ and ~ mean nothing */
};

/* Drops white space from both ends, the no-break space of word processors too. */
struct span config_trim(struct span text);

/* Whether `text`, which is trimmed, is empty or a comment. */
bool config_is_comment(struct span text);

/* Takes "KEY =" off a trimmed line. `key` is in lower case, with underscores for dashes. */
int config_take_key(struct span *line, char key[CONFIG_KEY_SIZE], struct error *error);

/* Reads the rest of the line. Shell text stays whole unless one pair of quotes encloses it. */
int config_read_value(struct span text, bool is_shell_text, struct config_value *value,
                      struct error *error);

/* Prints `value` so that config_read_value() gives it back, even with a comment after it. */
void config_print_value(const char *value, bool is_shell_text, FILE *out);
