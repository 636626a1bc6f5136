/* Whole reads and writes, and the folders that they need. A failure is a negative errno. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/number.h"

/* One pread from the start, terminated. Returns the length, or -EFBIG if it fills the buffer. */
ssize_t file_reread(int fd, char *buffer, size_t size);

/* Opens, reads to the end and closes; terminated. Returns the length, or -EFBIG. */
ssize_t file_read_at(int dir_fd, const char *path, char *buffer, size_t size);

/* Reads the rest of `fd` into a terminated buffer that the caller frees. -EFBIG past the limit. */
ssize_t file_read_all(int fd, size_t limit_bytes, char **content);

/* A file of digits and white space, as the kernel writes counters. */
int file_read_count_at(int dir_fd, const char *path, int64_t *count);

/*
 * Opens a file that someone else controls, for reading: follows no link, waits on no FIFO, and
 * gives -EINVAL for anything but a regular file.
 */
int file_open_regular_at(int dir_fd, const char *name);

int file_write_all(int fd, const void *bytes, size_t length);
int file_write_all_at(int fd, const void *bytes, size_t length, off_t offset);

/* Like mkdir -p. */
int file_make_directories(const char *path, mode_t mode);

/* Checks that files can be created in a folder, which need not exist yet. Writes nothing. */
int file_check_can_create_in(const char *path, struct error *error);
