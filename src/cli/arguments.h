/* Splits a command line into options and operands. */
#pragma once

#include "cli/command.h"

/* Taken by every command, as is a flag for each setting. */
extern const struct option_spec common_options[];

/*
 * `arguments` follow the command's name, and end with NULL. The operands are moved to their front.
 * Returns 0, or an exit status after saying what is wrong.
 */
int arguments_parse(struct invocation *invocation, char **arguments);
