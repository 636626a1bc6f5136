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
    WAKE_KERNEL, /* one of the kernel's memory events */
    WAKE_STEPS,  /* a step has begun or ended */
    WAKE_INBOX,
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
    LIFETIME_MAX_KERNEL_FDS = 4,
    LIFETIME_INBOX_FDS = 2,
};

/* What else can end a wait. Any descriptor may be -1. */
struct wake_sources {
    int link_fd, steps_fd;
    struct pollfd inbox[LIFETIME_INBOX_FDS];
    struct pollfd kernel[LIFETIME_MAX_KERNEL_FDS];
    size_t kernel_count;
};

#define NO_WAKE_SOURCES ((struct wake_sources){-1, -1, {{.fd = -1}, {.fd = -1}}})

/* Waits until `until_ms` of clock_uptime_ms() at the latest. */
enum wake_reason lifetime_wait(struct lifetime *lifetime, int64_t until_ms,
                               const struct wake_sources *others);
