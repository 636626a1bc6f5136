/* What a command asks of a monitor. */
#pragma once

#include "target/target.h"

enum gpu_choice {
    GPU_CHOICE_AUTO,
    GPU_CHOICE_ON,
    GPU_CHOICE_OFF,
};

struct monitor_request {
    struct target_request target;
    pid_t starter;         /* the `jobmon start` that the job is waiting for; or 0 */
    bool watched_is_named; /* by --pid */
    const char *dir;       /* --dir, with %j and %h; or NULL */
    const char *spool_dir; /* with %u */
    int64_t interval_ms;
    int64_t stall_after_ms;
    const char *progress_file;
    const char *on_stall;
    int64_t on_stall_timeout_ms;
    bool stall_command_lines;
    enum gpu_choice gpu;
    struct span summary_order; /* see summary_handover.h; empty if the monitor is to print none */
};
