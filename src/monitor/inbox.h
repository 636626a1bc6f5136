/*
 * How a job's own commands reach its monitor: `mark`, and a `run` that has ended. The sockets are
 * abstract (unix(7)), so they need no file, and go with the monitor.
 */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "monitor/part_tally.h"
#include "proc/budget.h"

enum inbox_kind {
    INBOX_PROCESS, /* of a monitor that watches this process; else of the monitor with this pid */
    INBOX_RUN,     /* of the monitor of a `run`, by its keeper */
    INBOX_JOB,     /* of a monitor of this batch job, for commands that srun has started */
};

enum {
    INBOX_SLOTS = 8, /* several monitors can have one address */
    INBOX_QUEUE_LENGTH = 128,
    INBOX_FDS = 2,
};

struct inbox_address {
    enum inbox_kind kind;
    uint64_t key;
};

struct inbox_address inbox_of_process(enum inbox_kind kind, int64_t pid_namespace, pid_t pid);
/* `spool_dir` may be NULL. Like `stop`, a command finds by its id only a job in its own spool. */
struct inbox_address inbox_of_job(const struct job *job, const char *spool_dir);

/* The two ends may be of different releases, so a changed layout needs new numbers. */
enum inbox_subject {
    INBOX_MARK = 0x6a6d0001,
    INBOX_STEP,
};

struct inbox_message {
    int32_t subject;
    int32_t is_partial;
    int64_t at_ms; /* by clock_uptime_ms(): when the phase begins, or the step ended */
    int64_t wall_ms, cpu_ms, max_rss_bytes, oom_kills; /* of a step; each may be UNKNOWN */
    char name[PART_NAME_SIZE];
};

bool inbox_message_is_valid(const struct inbox_message *message);
struct part_use inbox_message_use(const struct inbox_message *step);

/*
 * Returns a descriptor, and never waits. -ECONNREFUSED: no monitor is there. -EAGAIN: its queue is
 * full. -EPERM: it is another user's.
 */
int inbox_connect(struct inbox_address address, int slot, pid_t *monitor);
int inbox_send(int fd, const struct inbox_message *message);
/* What the monitor answered. -EAGAIN: nothing yet. -ECONNRESET: it never will. */
int inbox_read_answer(int fd);

struct inbox {
    int listeners[INBOX_FDS]; /* by the process, and by the job */
    int caller_fd;            /* the one being served; the others wait in the kernel's queue */
    int64_t caller_due_ms;    /* when to give up on its message */
    bool is_by_process;
    struct budget strangers;
};

#define NO_INBOX ((struct inbox){{-1, -1}, -1})

/* Takes the place of an earlier address of that sort. False if all its slots are taken. */
bool inbox_listen(struct inbox *inbox, struct inbox_address address);
void inbox_close(struct inbox *inbox);

/* What to wait on, and until when at most. */
int64_t inbox_poll_fds(const struct inbox *inbox, struct pollfd fds[INBOX_FDS]);

/*
 * Takes the next message from a process of our own user. Never waits. After 0, call inbox_answer().
 * -EAGAIN: there is none now. -EINVAL: a caller was turned away, and there may be more.
 */
int inbox_receive(struct inbox *inbox, int64_t now_ms, struct inbox_message *message);
bool inbox_caller_has_left(const struct inbox *inbox);
/* `result` is 0 or a negative errno. */
void inbox_answer(struct inbox *inbox, int result);
