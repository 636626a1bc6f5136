/* Reading a config file: a guard that normalises each line, and libconfuse behind it. */
#pragma once

#include "config/config_line.h"

enum {
    CONFIG_MAX_BYTES = 1024 * 1024
};

/* A negative result with its cause is reported as a problem of that line. */
struct assignment_sink {
    int (*take)(void *context, size_t setting, const struct config_value *value, int64_t line,
                struct error *error);
    void *context;
};

/*
 * Reads a regular file into a buffer that the caller frees, and returns its length. It waits on no
 * FIFO and opens no device. -ENOENT stands for every way in which no file is visible.
 */
ssize_t config_file_read(const char *path, char **content, struct error *error);

/* Bad lines go to `warner` as "PATH:LINE: cause". Returns their number, or -ENOMEM. */
int config_file_parse(struct span content, const char *path, const struct assignment_sink *sink,
                      const struct warner *warner);
