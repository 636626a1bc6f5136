/* What happens to a cgroup between polls: running out of memory, and being frozen. */
#pragma once

#include <poll.h>

#include "cgroup/counters.h"
#include "model/job.h"

struct oom_watch {
    struct cgroup_dir memory;
    int events_fd; /* v2: memory.events, which the counters hold */
    /*
     * v1: eventfds on the parent, the job's cgroup and those below it. An OOM notifies its cgroup
     * and all below, so the highest that fired tells whose limit it was.
     */
    int above_fd, own_fd, inner_fd;
    bool is_deaf;           /* v1 would not take the subscriptions */
    uint64_t inner_cgroups; /* a hash of those that inner_fd listens to */
    int64_t counter;        /* the kernel's kills, when last read */
    int64_t limit_ooms;
    int64_t own_ooms;
    enum oom_limit notified_limit; /* v1: from the notification until the kill is counted */
    int64_t expect_kill_until_ms;  /* when to give up on that kill */

    int64_t kills;        /* since the watch began, or UNKNOWN */
    enum oom_limit limit; /* of the latest kill */
};

enum oom_cgroup {
    OOM_CGROUP_FRESH, /* it began with the job, so kills before the first sample count too */
    OOM_CGROUP_REUSED,
    OOM_CGROUP_SHARED, /* its events are mostly other people's, so none is subscribed to */
};

/* `first` is a thorough sample. */
void oom_watch_open(struct oom_watch *watch, const struct counters *counters,
                    const struct sample *first, enum oom_cgroup kind);
void oom_watch_close(struct oom_watch *watch);

enum {
    OOM_WATCH_FDS = 2
};

/* What to poll. On v2 it also wakes when the limit only causes reclaim. */
void oom_watch_poll_fds(const struct oom_watch *watch, struct pollfd fds[OOM_WATCH_FDS]);

enum oom_check {
    OOM_CHECK_ROUTINE,
    OOM_CHECK_EVENT, /* a descriptor woke us, and the sample is thorough */
    OOM_CHECK_LAST,  /* the same, and no check will follow */
};

/* Call it with each sample, and `now_ms` above 0. Returns true if it needs another soon. */
bool oom_watch_update(struct oom_watch *watch, const struct sample *sample, enum oom_check check,
                      int64_t now_ms);

/* v1: an eventfd that fires when the cgroup's charge crosses this level, either way; or -1. */
int cgroup_listen_for_charge(int dir_fd, int64_t charged_bytes);
/* Also resets the eventfd. False for -1. */
bool cgroup_event_has_fired(int event_fd);

/* The kernel's count of OOM kills in and below a cgroup, or UNKNOWN. */
int64_t cgroup_oom_kills(struct cgroup_dir memory);

/* One reading of a metric that one file holds, or UNKNOWN. */
int64_t cgroup_read_metric(struct cgroup_dir dir, enum metric metric);

bool cgroup_is_frozen(const struct cgroup_set *cgroups);
