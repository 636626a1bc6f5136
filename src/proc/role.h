/* Tells the user's programs from what only starts them, by a process's name. */
#pragma once

#define SHELL_NAMES "sh bash dash ash ksh zsh csh tcsh"

/* From the most telling to the least. */
enum process_role {
    PROCESS_PROGRAM,
    PROCESS_HELPER, /* a shell or a launcher, which the user ran */
    PROCESS_DAEMON, /* the scheduler's or the container's own */
    PROCESS_ROLE_COUNT,
};

/* `name` is as in /proc/PID/stat, and so cut at 15 bytes. */
enum process_role process_role_of(const char *name);
