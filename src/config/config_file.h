/* Getting a config file's bytes. */
#pragma once

#include "base/error.h"

enum {
    CONFIG_MAX_BYTES = 1024 * 1024
};

/*
 * Reads a regular file into a buffer that the caller frees, and returns its length. It waits on no
 * FIFO and opens no device. -ENOENT stands for every way in which no file is visible.
 */
ssize_t config_file_read(const char *path, char **content, struct error *error);
