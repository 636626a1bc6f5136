/* For user_databases: copying one user's rows into a database of their own. */
#pragma once

#include "store/store.h"

/* Fills the empty file at `path`, which nobody else has open, with all the user's rows. */
int user_copy_all(struct store *store, const char *user, const char *path, struct error *error);

/*
 * Brings their file up to date with the changes that were taken. Nothing is undone after a failure
 * or a kill: PATH-journal is then left, readers refuse the file, and it must be made anew.
 */
int user_copy_changes(struct store *store, const char *user, const char *path, struct error *error);
