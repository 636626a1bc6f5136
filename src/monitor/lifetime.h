/* The one place where the monitor waits: for signals, the job's end, the kernel, and time. */
#pragma once

#include <poll.h>
#include <signal.h>

#include "base/error.h"
#include "proc/handle.h"

/* What `stop` sends. It is not TERM, so that the record can say which of them ended the monitor. */
#define STOP_SIGNAL (SIGRTMIN + 3)

enum wake_reason {
    WAKE_TIME,
    WAKE_KERNEL, /* one of the caller's descriptors */
    WAKE_CHILD,
    WAKE_LINK,
    WAKE_STOP,
    WAKE_SIGNAL, /* TERM, INT or HUP */
    WAKE_WATCHED_ENDED,
};

struct lifetime {
    int signal_fd;
    const struct process_handle *watched;
    bool watched_ended;
    int64_t exit_status; /* of the watched process, or UNKNOWN */
    bool was_signalled;  /* TERM, INT or HUP has come */
};

/*
 * Call it before the fork, so that no signal can end the monitor as it starts. The monitor has no
 * handlers: it reads the signals that it needs from a signalfd, and the rest stay blocked.
 */
void lifetime_block_signals(sigset_t *before);

/* `watched` stays the caller's, and may be no process. */
int lifetime_open(struct lifetime *lifetime, const struct process_handle *watched,
                  struct error *error);

/* Watches another process in place of the one so far. */
void lifetime_watch(struct lifetime *lifetime, const struct process_handle *watched);

enum {
    LIFETIME_MAX_KERNEL_FDS = 4
};

/* Waits until `until_ms` of clock_uptime_ms() at the latest. `link_fd` may be -1. */
enum wake_reason lifetime_wait(struct lifetime *lifetime, int64_t until_ms, int link_fd,
                               const struct pollfd *kernel_fds, size_t kernel_fd_count);
