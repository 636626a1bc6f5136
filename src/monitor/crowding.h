/* Decides whether a job's threads stand in each other's way. It reads no clock and no file. */
#pragma once

#include "model/job.h"

/* The job's runnable threads at one moment. Zeroed but for its times, none waits. */
struct crowd_look {
    int64_t at_ms, cpu_us;
    int64_t threads;
    int64_t usable_cpus;  /* how many of them their masks let run at once */
    int64_t granted_cpus; /* that other masks could have given them */
    double wait_share;    /* or NAN */
    bool only_compute;    /* they hardly ever sleep */
};

enum crowd_kind {
    CROWD_NONE,
    CROWD_PINNED,
    CROWD_OVERSUBSCRIBED,
    CROWD_KIND_COUNT,
};

/* Zeroed, it is ready. */
struct crowd_tracker {
    enum crowd_kind last_kind;
    int64_t last_at_ms, last_cpu_us;
    /* Each figure is multiplied by the time for which it held. */
    struct crowd_sums {
        double length_ms, threads, usable_cpus, granted_cpus, wait_share;
    } sums[CROWD_KIND_COUNT];
};

/* Updates the job's crowded_ columns. */
void crowding_note(struct crowd_tracker *tracker, const struct crowd_look *look, struct job *job);
