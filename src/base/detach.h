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
 * Calls `work` in a child, and waits for it `wait_ms` at most. The child keeps none of the caller's
 * descriptors except stderr, and that only if it is a regular file: a pipe's reader would wait for
 * the child to close it.
 */
void call_detached(void (*work)(void *context), void *context, int wait_ms);

/*
 * A SIGSTOP to the process group can stop a child just as it leaves the group, and the group's
 * SIGCONT then misses it. So the next two functions continue a child that they find stopped.
 */

/* Waits for a child that is about to exit. */
void reap_exiting_child(pid_t child);
/* Waits until the child has written to `fd` or closed it. False if `wait_ms` passes first. */
bool await_child_input(pid_t child, int fd, int64_t wait_ms);

/* Visits the open descriptors from `lowest` on. False if /proc cannot list them. */
bool each_open_descriptor(int lowest, void (*visit)(int fd));

/* Closes every descriptor from `lowest` on. */
void close_descriptors_from(int lowest);
