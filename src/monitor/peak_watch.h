/* What happened to memory between two polls: spikes, and running out. */
#pragma once

#include "cgroup/events.h"
#include "monitor/group_kill.h"
#include "monitor/plan.h"
#include "monitor/probe.h"
#include "monitor/process_marks.h"
#include "monitor/spike.h"

struct peak_watch {
    struct plan *plan;
    bool has_begun;
    struct oom_watch oom;
    struct group_kill group_kill;
    struct process_marks marks;
    /* The processes' I/O through the page cache, and the cache's size, when the I/O was read. */
    int64_t last_io_bytes, last_cache_bytes;
    /*
     * v1 wakes the monitor when the charge crosses this: "Memory thresholds" in the kernel's
     * Documentation/admin-guide/cgroup-v1/memory.rst.
     */
    int threshold_fd;
    int64_t threshold_bytes, wanted_threshold_bytes;
};

struct peak_result {
    int64_t spike_bytes; /* or UNKNOWN */
    int64_t again_in_ms; /* how soon another poll would be worth it, or UNKNOWN */
    bool is_oom;         /* the job's OOM evidence has changed */
};

void peak_watch_open(struct peak_watch *watch, struct plan *plan);
void peak_watch_close(struct peak_watch *watch);

/* Takes each raw sample, and corrects its count of OOM kills. `age_ms` is the monitor's own. */
struct peak_result peak_watch_poll(struct peak_watch *watch, const struct probe *probe,
                                   const struct sample *before, struct sample *raw,
                                   enum oom_check check, int64_t age_ms);

enum {
    PEAK_WATCH_FDS = OOM_WATCH_FDS + 1
};

/* What to wait on. Write the files first: setting v1's threshold takes some milliseconds. */
void peak_watch_poll_fds(struct peak_watch *watch, struct pollfd fds[PEAK_WATCH_FDS]);
