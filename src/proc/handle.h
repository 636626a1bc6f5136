/* A hold on a process that is not our child, to learn when and how it ends. */
#pragma once

#include "proc/process.h"

/* It holds no pointers, so that it can pass to the polling program. */
struct process_handle {
    pid_t pid;           /* 0: none */
    int64_t start_ticks; /* UNKNOWN if it had already ended; 0 if /proc hides it */
    int pidfd;           /* -1 before Linux 5.3 */
    int stat_fd;         /* or -1 */
    char readable_as[sizeof((struct process){0}).name]; /* its name, if we may inspect it */
};

#define NO_PROCESS ((struct process_handle){0, UNKNOWN, -1, -1})

void process_handle_open(struct process_handle *handle, pid_t pid);
void process_handle_close(struct process_handle *handle);

bool process_handle_is_alive(const struct process_handle *handle);

/*
 * Of a process that has ended: its status, 128 + N for signal N, or UNKNOWN. Before Linux 6.15 that
 * is lost as soon as the parent has collected it, so call this at once.
 */
int64_t process_handle_exit_status(const struct process_handle *handle);
