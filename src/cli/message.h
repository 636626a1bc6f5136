/* Messages on stderr. They may hold users' text: it is made printable here. */
#pragma once

#include "cli/command.h"

/* "jobmon: ..." */
void say(const char *format, ...) PRINTF_LIKE(1);
/* "jobmon: warning: ..." */
void say_warning(const char *format, ...) PRINTF_LIKE(1);
/* Says the error, and returns EXIT_FAILURE. */
int say_failure(const struct error *error);
/* Says what is wrong and where help is, and returns EXIT_USAGE. `invocation` may be NULL. */
int say_usage(const struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2);

/* Lines that are printable already. */
void say_text(const char *text);

/* From now on, a stderr that hangs does not hold this process up: see base/stderr.h. */
void say_within_bounds(void);

/* Pass problems to say() and to say_warning(). */
extern const struct warner stderr_problems;
extern const struct warner stderr_warnings;
