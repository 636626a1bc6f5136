/* The folders of the users' databases. Root writes only where no user can change the way. */
#pragma once

#include "base/error.h"

/* Makes the folder that holds the file `path`, and fails unless only root can change it. */
int user_folder_make(const char *path, struct error *error);

/* The same test, which makes nothing, for the folder that all paths of a template lie in. */
int user_folder_check(const char *template, struct error *error);

/* Makes that folder, and returns a descriptor that keeps other loaders out until it is closed. */
int user_folder_lock(const char *template, struct error *error);
