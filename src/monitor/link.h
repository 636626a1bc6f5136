/* The socket between a monitor and the command that started it. Every wait here has a bound. */
#pragma once

#include <limits.h>

#include "model/job.h"

struct monitor_link {
    int fd;             /* close-on-exec; the caller closes it */
    char dir[PATH_MAX]; /* the job folder, once the monitor has said that it has one; else "" */
};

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
    int64_t late_rss_bytes; /* the higher of the series' last two points */
    char dir[PATH_MAX];     /* "" if the folder could not be written */
};

/*
 * For `run`, once its command has ended: the monitor takes a last sample, folds the outcome in,
 * finishes the folder, answers and exits. It answers even if its polls or writes had failed.
 */
int monitor_finish(struct monitor_link *link, const struct command_outcome *outcome, int timeout_ms,
                   struct monitor_summary *summary, const struct warner *warner,
                   struct error *error);

/* The monitor's end of the socket. These never block, and ignore a command that is gone. */
void link_send_warning(int fd, const char *message);
/* `text` is the job folder, or with a negative `result` the error. */
void link_send_started(int fd, int result, const char *text);
void link_send_summary(int fd, const struct job *job, int64_t late_rss_bytes, const char *dir);

/* False at the end of the link. */
bool link_receive_outcome(int fd, struct command_outcome *outcome);
