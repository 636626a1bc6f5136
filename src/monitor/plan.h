/* All that the polling program needs, worked out beforehand so that it can stay small. */
#pragma once

#include "build_config.h"
#include "monitor/link.h"
#include "monitor/request.h"
#include "spool/claim.h"

enum {
    ON_STALL_MAX_BYTES = 4096
};

/* It holds no pointers. Its descriptors stay open across the exec. */
struct plan {
    uint64_t layout; /* plan_layout(), so that executables of two builds never misread each other */
    struct target target;
    struct monitor_status status;
    struct folder_place place;
    int64_t interval_ms;
    int64_t stall_after_ms;
    int64_t on_stall_timeout_ms;
    bool stall_command_lines;
    bool is_run;
    bool ends_with_cgroup; /* it is watched from outside, so its removal is the job's normal end */
    int64_t watched_start_ticks; /* UNKNOWN if the watched process had already ended */
    pid_t tasks_parent;          /* of the step's tasks, if the monitor is for them all; else 0 */
    int link_fd;                 /* to the command that started it; -1 for `watch` */
    char progress_file[PATH_MAX];
    char on_stall[ON_STALL_MAX_BYTES];
};

static inline uint64_t plan_layout(void)
{
    return hash_bytes(HASH_START + sizeof(struct plan), JOBMON_VERSION, sizeof JOBMON_VERSION);
}

/* Finds the job and names its folder. */
int plan_make(const struct monitor_request *request, struct plan *plan, const struct warner *warner,
              struct error *error);

/* Polls until the job ends. Returns the exit status. */
int monitor_run(struct plan *plan);

/* The polling program's main(): its one argument is a descriptor that holds the plan. */
int monitor_main(int argc, char **argv);
