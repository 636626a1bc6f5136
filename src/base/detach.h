/* For a child that must not keep its parent's pipes, terminal or files open. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Points stdin, stdout and stderr at /dev/null, and closes all else but `keep_fd`, which may be -1.
 * Returns where that descriptor now is: above stderr, and close-on-exec.
 */
int detach_descriptors(int keep_fd);

/* Work that may hang or crash. */
struct child_call {
    void (*work)(void *context);
    void *context;
    int wait_ms;
    bool (*keeps)(int fd);  /* which of the caller's descriptors the child keeps; NULL: none */
    bool is_killed_if_late; /* or else it goes on by itself */
};

/* Returns 0, -ETIMEDOUT, -ECHILD if the child died, or why there could be no child. */
int call_in_child(const struct child_call *call);

/*
 * The same with a child that goes on if it is late. It keeps only stderr, and that only if it is a
 * regular file: a pipe's reader would wait for the child to close it.
 */
void call_detached(void (*work)(void *context), void *context, int wait_ms);

/* Zeroed memory in which a later child can leave its results, or NULL. munmap() frees it. */
void *shared_memory_new(size_t size);

/*
 * A SIGSTOP to the process group can stop a child just as it leaves the group, and the group's
 * SIGCONT then misses it. So the next two functions continue a child that they find stopped.
 */

/* Waits for a child that is about to exit. */
void reap_exiting_child(pid_t child);
/* Waits until the child has written to `fd` or closed it. False if `wait_ms` passes first. */
bool await_child_input(pid_t child, int fd, int64_t wait_ms);

/* Whether it is a regular file. */
bool descriptor_is_file(int fd);

/* Visits the open descriptors from `lowest` on. Without /proc, only those below 4096. */
void each_open_descriptor(int lowest, void (*visit)(void *context, int fd), void *context);

/* Closes every descriptor from `lowest` on. */
void close_descriptors_from(int lowest);
