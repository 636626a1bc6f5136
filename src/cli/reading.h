/* What the commands that print data share: --format, the database, and advice when it is empty. */
#pragma once

#include "cli/command.h"
#include "render/rows.h"
#include "store/store.h"

/* --format table|csv|json. A command with more formats declares its own option of that name. */
extern const struct option_spec format_options[];

/* A table unless --format says otherwise. NULL for a format that is the command's own. */
const struct row_format *format_from_options(const struct invocation *invocation);

/*
 * Opens the database for reading. Returns 0, or EXIT_FAILURE after saying why. If there is none
 * yet it returns 0 and *store is NULL: go on as for no rows, so that CSV and JSON stay valid.
 */
int reading_open_store(const struct invocation *invocation, struct store **store);

/*
 * Says on stderr why there are no rows (no database, an empty one, or no match), and what to do
 * next. That is no failure. `store` may be NULL.
 */
void reading_say_no_rows(const struct invocation *invocation, struct store *store);

/* A remark under a table, on stdout, wrapped to the screen. It may hold users' text. */
void reading_print_note(const char *format, ...) PRINTF_LIKE(1);
