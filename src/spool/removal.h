/* Removing a job folder. */
#pragma once

#include "spool/reader.h"

/* Whether it holds a jobmon.* file that only a later jobmon can read. True when in doubt. */
bool folder_has_unknown_file(const struct job_folder *folder);

/* How long ago a file was last added to it or removed. */
int64_t folder_quiet_ms(const struct job_folder *folder);

/* Changes its fingerprint, so that the next load reads it again. */
void folder_touch(const struct job_folder *folder);

/* Removes the files that jobmon writes, and the folder if nothing else is left in it. */
int folder_remove(const struct job_folder *folder, struct error *error);
