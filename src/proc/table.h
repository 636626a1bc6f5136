/* The processes known to belong to a job, and the account of those that have ended. */
#pragma once

#include "proc/footprint.h"
#include "proc/traffic.h"
#include "proc/tree.h"

enum tally {
    TALLY_USER_TICKS,
    TALLY_SYSTEM_TICKS,
    TALLY_MAJOR_FAULTS,
    TALLY_DEVICE_READ_BYTES, /* from here on, they need /proc/PID/io */
    TALLY_DEVICE_WRITTEN_BYTES,
    TALLY_COUNT,
};

struct member {
    struct process process;
    struct traffic traffic;
    int64_t faults_at_traffic; /* its children's minor faults when `traffic` was read */
    struct footprint footprint;
    int64_t cpu_clock_ns; /* just before `process` was read; 0 if unknown */
    bool is_read;         /* in this round */
    bool is_gone;
    bool is_monitoring; /* a monitor, or what one started: never counted */
    bool traffic_is_current;
    bool has_footprint; /* an exact one, of the program that it runs now */
    bool footprint_is_stale;
    bool waits_yet_moves; /* in state D at the last two rounds, with page faults between them */
};

/*
 * What an ended process used passes to its parent's counters when the parent reaps it, and is lost
 * to the kernel otherwise. So its last known use is owed, until the living members' counters have
 * grown by as much. What they have not taken over within two rounds is kept here for good.
 */
struct account {
    int64_t taken_over; /* in this round */
    int64_t newly_owed, owed, kept;
    int64_t total; /* never falls */
};

struct roster {
    struct proc_tree_options options;
    bool is_live;          /* the kernel's /proc, rather than a copy */
    bool is_own_namespace; /* and system calls take its pids */
    unsigned round;
    struct member *members; /* by pid */
    size_t count, capacity;
    struct account accounts[TALLY_COUNT];
    int64_t progress_bytes; /* UNKNOWN until some member's traffic could be read */
    bool has_lost_members;  /* since memory was last summed */
    bool wants_traffic;     /* in this round */
};

/* A round is roster_refresh(), then roster_add() for each newcomer, then roster_settle(). */

/* Reads each member again, and drops those that are gone. */
int roster_refresh(struct roster *roster, bool with_traffic, struct error *error);
/* Pointers to members do not survive this. */
int roster_add(struct roster *roster, const struct process *process);
void roster_settle(struct roster *roster);

struct member *roster_find(const struct roster *roster, pid_t pid);
/* The member that is this process's parent, or NULL. */
struct member *roster_parent(const struct roster *roster, const struct process *process);

/* Whether it is a living process of the job itself: no monitor, wrapper or zombie. */
bool roster_counts(const struct roster *roster, const struct member *member);
