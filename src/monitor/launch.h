/* Starting a monitor from a command, and talking to it. Every wait here has a bound. */
#pragma once

#include <limits.h>

#include "monitor/target.h"

struct monitor_request {
    struct target_request target;
    const char *dir;       /* --dir, with %j and %h; or NULL */
    const char *spool_dir; /* with %u */
    int64_t interval_ms;
    int64_t stall_after_ms;
    const char *progress_file;
    const char *on_stall;
    int64_t on_stall_timeout_ms;
    bool stall_command_lines;
};

struct monitor_link {
    int fd;             /* close-on-exec; the caller closes it */
    char dir[PATH_MAX]; /* the job folder, once the monitor has said that it has one; else "" */
};

/*
 * Leaves a monitor in a session of its own, and returns at once. It is not the caller's child,
 * provided that the caller becomes a subreaper only afterwards. It keeps none of the caller's
 * descriptors.
 */
int monitor_launch(const struct monitor_request *request, struct monitor_link *link,
                   struct error *error);

/*
 * Waits for the first sample, and passes on the monitor's warnings. After -ETIMEDOUT the monitor
 * may yet come up. -EALREADY: another monitor has the folder.
 */
int monitor_await_start(struct monitor_link *link, int timeout_ms, const struct warner *warner,
                        struct error *error);

/* What `run` knows from wait4(), for its command and the orphans together. Each may be UNKNOWN. */
struct command_outcome {
    int64_t exit_status;
    int64_t wall_ms;
    int64_t user_us, system_us;
    int64_t major_faults;
    /* A floor for the peak, from the largest single process. It raises max_rss only. */
    int64_t spike_bytes;
};

struct monitor_summary {
    struct job job;
    char dir[PATH_MAX]; /* "" if the folder could not be written */
};

/*
 * For `run`, once its command has ended: the monitor takes a last sample, folds the outcome in,
 * finishes the folder, answers and exits. It answers even if its polls or writes had failed.
 */
int monitor_finish(struct monitor_link *link, const struct command_outcome *outcome, int timeout_ms,
                   struct monitor_summary *summary, const struct warner *warner,
                   struct error *error);

/* Becomes the monitor, for `watch`. Returns only if that fails. */
int monitor_become(const struct monitor_request *request, const struct warner *warner,
                   struct error *error);
