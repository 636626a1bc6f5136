/* Help, made from the command table. */
#pragma once

#include "cli/command.h"

void help_print_overview(FILE *out);
void help_print_command(const struct command *command, FILE *out);
