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

/*
 * Calls `work` in a child, and waits for it `wait_ms` at most. Of the caller's descriptors the
 * child has only stderr, and only if that is a regular file, on which nobody waits for an end.
 */
void call_detached(void (*work)(void *context), void *context, int wait_ms);

/*
 * A SIGSTOP to the process group can catch a child during its fork or its setsid(), where the later
 * SIGCONT misses it. So these two continue a child that they find stopped.
 */

/* Waits for a child that is about to exit. */
void reap_brief_child(pid_t child);
/* Waits until the child has written to `fd` or closed it. False if `wait_ms` passes first. */
bool await_child_input(pid_t child, int fd, int64_t wait_ms);

/* Visits the open descriptors from `lowest` on. False if /proc cannot list them. */
bool each_open_descriptor(int lowest, void (*visit)(int fd));

/* Closes every descriptor from `lowest` on. */
void close_descriptors_from(int lowest);
