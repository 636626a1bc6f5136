/* Finds a job's monitor, asks it for a last sample, and records how the job ended. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/number.h"

/* Text is NULL where it was not given. */
struct stop_request {
    pid_t caller; /* where the search through the ancestors starts */
    const char *dir;
    const char *spool_dir;
    const char *job_id;
    const char *sysroot;
    const char *cgroup_root;
    int64_t exit_status; /* or UNKNOWN */
    int64_t deadline_ms; /* by clock_uptime_ms() */
    bool never_waits;    /* for a folder that does not exist yet */
};

enum {
    STOP_MAX_FOLDERS = 16,
    MAX_ANCESTORS = 64,
    /* After `jobmon start &`, the folder and its record may not exist yet. */
    STARTING_WAIT_MS = 500,
};

/* The folders that a request means. A script can have several, such as one for each --cgroup. */
struct folder_list {
    char *paths[STOP_MAX_FOLDERS];
    size_t count;
};

/* -ENOENT if there is none. In every case the caller calls folder_list_free(). */
int stop_find_folders(const struct stop_request *request, struct folder_list *folders,
                      struct error *error);
void folder_list_free(struct folder_list *folders);

struct monitor_status;

/* Whether the record's pid means the same to this process as it did to the monitor. */
bool monitor_shares_pid_namespace(const struct monitor_status *status);
/* Says that it does not, and returns -EREMOTE. */
int error_remote_monitor(struct error *error, const char *path, const char *host);
/* Unlike identity_is_alive(), this is false for a process that cannot be read. */
bool monitor_is_alive(const struct monitor_status *status);

/* The status is recorded even if this fails because the monitor is dead or does not answer. */
int stop_folder(const struct stop_request *request, const char *path, struct error *error);
