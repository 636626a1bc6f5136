/* The record: a job's columns as lines of text, with a status block that is rewritten in place. */
#pragma once

#include "model/job.h"
#include "model/read_notes.h"

/* What the record says of the monitor itself. Each may be UNKNOWN. */
struct monitor_status {
    int64_t updated_ms; /* the heartbeat */
    int64_t rss_bytes;  /* at the latest poll */
    int64_t cpu_millicores;
    /* For finding the monitor, and never mistaking another process for it. */
    int64_t boot; /* a hash of the kernel's boot id */
    int64_t pid_namespace;
    int64_t pid;
    int64_t start_ticks;
    int64_t watched_pid;
    /* The cgroup's count at the start: `stop` tells from it if the monitor was killed. */
    int64_t oom_kills_before;
};

void monitor_status_clear(struct monitor_status *status);

/* Writes the whole record into an empty file. */
int record_write(int fd, const struct job *job, const struct monitor_status *status);
/* Rewrites the status blocks, which hold all but the job's texts. Allocates nothing. */
int record_update(int fd, const struct job *job, const struct monitor_status *status);

/* -EAGAIN if it is cut off or torn, which a second look may cure. The error gives the line. */
int record_parse(struct span text, struct job *job, struct monitor_status *status,
                 struct read_notes *notes, struct error *error);

/* Reads a folder's record, again if it was torn. -ENOENT if there is none. */
int record_read_noting(int dir_fd, struct job *job, struct monitor_status *status,
                       struct read_notes *notes, struct error *error);

/* The same, for a caller that stores nothing. */
static inline int record_read(int dir_fd, struct job *job, struct monitor_status *status,
                              struct error *error)
{
    return record_read_noting(dir_fd, job, status, &(struct read_notes){0}, error);
}
