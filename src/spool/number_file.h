/* max_rss and cpu_time: digits and a newline, overwritten in place, never lower. */
#pragma once

#include "spool/files.h"

struct number_file {
    const char *name;
    int fd;        /* -1 until the value is known */
    int64_t value; /* what the file holds */
};

/* Does nothing if `value` is unknown, or no higher than what the file holds. */
int number_file_raise(struct number_file *file, int dir_fd, int64_t value);

/* Leaves *value alone if there is no such file. */
int number_file_read(int dir_fd, const char *name, int64_t *value, struct error *error);
