/* Reading /proc with small buffers on the stack, and one descriptor at a time. */
#pragma once

#include <sys/types.h>

#include "base/number.h"

/* In place of a pid, for a file at the top of /proc. */
enum {
    PROC_MACHINE = -1
};

/* Each returns -ESRCH if the file is missing, since that is how a process's end shows. */

int proc_file_open(int proc_fd, pid_t pid, const char *name);

/* Reads a short file, such as stat, in one call. Terminates it, and returns its length. */
ssize_t proc_file_read(int proc_fd, pid_t pid, const char *name, char *buffer, size_t size);

/* In the walks, a visitor's result other than 0 stops the walk and is returned. */

/* Visits each part between separators. Of a part longer than 2 KiB it sees only the start. */
int proc_file_each_part(int proc_fd, pid_t pid, const char *name, char separator,
                        int (*visit)(void *context, struct span part), void *context);

int proc_each_process(int proc_fd, int (*visit)(void *context, pid_t pid), void *context);
int proc_each_thread(int proc_fd, pid_t pid, int (*visit)(void *context, pid_t tid), void *context);

/* The children of one thread. Not every kernel lists them. */
int proc_each_child(int proc_fd, pid_t pid, pid_t tid, int (*visit)(void *context, pid_t child),
                    void *context);

/* A line such as "Pss_Anon:  12 kB" or "rchar: 7". */
struct proc_field {
    const char *key;
    int64_t *value; /* kB become bytes */
};

/* Stores the line's value if its key is one of `fields`. Returns 0, or -EINVAL for a bad value. */
int proc_fields_parse_line(const struct proc_field *fields, size_t count, struct span line);

/* Reads a file of such lines. Fields that it lacks are UNKNOWN. */
int proc_fields_read(int proc_fd, pid_t pid, const char *name, const struct proc_field *fields,
                     size_t count);
