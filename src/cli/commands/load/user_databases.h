/* The setting user_databases: a copy of each user's rows, in a file that only they can read. */
#pragma once

#include "cli/command.h"
#include "store/store.h"

/*
 * If the setting is on and the caller is root, brings every user's file up to date with `store`.
 * Returns the number of problems, each of which has gone to `warner`.
 */
int user_databases_update(const struct settings *settings, struct store *store,
                          const struct warner *warner);

/*
 * True if the site loads the caller's jobs, so that `load` has nothing to do. It has then said so,
 * and set the exit status.
 */
bool user_databases_take_over_load(const struct invocation *invocation, int *status);
