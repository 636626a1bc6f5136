/* Taking a job folder for one monitor, and setting an earlier attempt aside. */
#pragma once

#include <limits.h>

#include "spool/record.h"

struct folder_place {
    char path[PATH_MAX]; /* absolute */
    /* In the spool, a name that is taken gets a number. A folder that the user named is reused. */
    bool is_in_spool;
};

struct claim {
    int dir_fd; /* locked until this process closes any descriptor of the folder */
    int record_fd;
};

/*
 * Creates the folder and its record. It may number the path, and raise the job's attempt past one
 * that ran there before. -EALREADY: a live monitor has the folder.
 */
int folder_claim(struct folder_place *place, struct job *job, const struct monitor_status *status,
                 struct claim *claim, struct error *error);

/*
 * Gives a claimed folder in the spool another name, numbered as folder_claim() would.
 * -EALREADY: a live monitor of the same job has that name.
 */
int folder_rename(struct folder_place *place, const char *path, struct job *job,
                  const struct monitor_status *status);

/* Lets another monitor claim the folder, though this one still has it open. */
void folder_unlock(int dir_fd);

/* Whether a monitor on this machine has the folder, even a suspended one. */
bool folder_is_locked(int dir_fd);

/* Whether the monitor that wrote this may still be running, going by its heartbeat alone. */
bool record_seems_live(const struct job *job, const struct monitor_status *status, int64_t now_ms);
