/* A job's processes (its members), and their summed use, including that of those that ended. */
#pragma once

#include "proc/footprint.h"
#include "proc/io.h"
#include "proc/tree.h"

enum process_counter {
    COUNTER_USER_TICKS,
    COUNTER_SYSTEM_TICKS,
    COUNTER_MAJOR_FAULTS,
    COUNTER_DEVICE_READ_BYTES, /* this and the next come from /proc/PID/io */
    COUNTER_DEVICE_WRITTEN_BYTES,
    COUNTER_COUNT,
};

/* A monitor of 200 processes must fit in 200 KiB, so every byte here counts. */
struct member {
    struct process process;
    struct io_counters io;
    struct footprint footprint;
    int64_t cpu_clock_ns;  /* just before `process` was read; 0 if unknown */
    int64_t credited_us;   /* its CPU time, as far as it has been passed on to its program */
    uint32_t faults_at_io; /* the low bits of its children's minor faults when `io` was read */
    uint8_t program;       /* see monitor/programs.h; 0 until it has one */
    bool is_read : 1;      /* in this scan */
    bool is_gone : 1;
    bool is_new : 1;             /* only one scan has met it */
    bool belongs_to_monitor : 1; /* a monitor, or what one started: never counted */
    bool io_is_current : 1;
    bool has_footprint : 1; /* from smaps, and since its last exec */
    bool footprint_is_stale : 1;
    bool footprint_is_size : 1; /* it counts shared pages in full */
    bool has_run_since_footprint : 1;
    bool is_paging : 1;             /* in state D at the last scan, and has had page faults since */
    bool is_named : 1;              /* `program` is that of its last exec */
    bool is_busy : 1, was_busy : 1; /* at the last look at the programs, and since */
    bool is_noted_as_dying : 1;
};

/*
 * When a parent reaps a child, the kernel adds the child's use to the parent's counters
 * (wait_task_zombie() in kernel/exit.c). If no member reaps it, that use would be lost. So an ended
 * member's last reading is pending until the living members' counters have grown by as much. What
 * is still pending after two scans is unclaimed, and stays in the total.
 */
struct counter_sum {
    int64_t reaped_growth;          /* of the members' counters for reaped children, in this scan */
    int64_t newly_pending, pending; /* from those that ended in this scan, and in the last */
    int64_t unclaimed;
    int64_t total; /* never falls */
};

struct process_table {
    struct proc_tree_options options;
    bool is_live;          /* the kernel's /proc, rather than a copy */
    bool is_own_namespace; /* and its pids are valid in our system calls */
    unsigned scan_count;
    int64_t scanned_at_ms, since_scan_ms; /* of this scan, and its distance from the last */
    struct member *members;               /* by pid */
    size_t count, capacity;
    struct counter_sum sums[COUNTER_COUNT];
    int64_t progress_bytes;   /* UNKNOWN until some member's I/O could be read */
    bool has_lost_members;    /* since memory was last summed */
    bool has_hidden_member;   /* at any time; this and the next two are from unseen.c */
    int64_t hidden_cpu_ms;    /* the most that one was known to have used */
    int64_t discarded_cpu_ms; /* an estimate */
    /* The whole own CPU time of the members that ended in this scan, if their parents show it. */
    int64_t ended_ticks;
    int64_t reaped_faults; /* growth in this scan */
    /* Optional. It is told of each member that has ended, and may not change the table. */
    void (*on_end)(void *context, const struct process_table *table, const struct member *member);
    void *on_end_context;
    bool wants_io; /* in this scan */
};

/* A scan begins, adds each new process, and finishes. */

/* Reads each member again, and drops those that are gone. */
int process_table_begin_scan(struct process_table *table, bool with_io, struct error *error);
/* Pointers to members do not survive this. */
int process_table_add(struct process_table *table, const struct process *process);
void process_table_finish_scan(struct process_table *table);

struct member *process_table_find(const struct process_table *table, pid_t pid);
/* The member that is this process's parent, or NULL. */
struct member *process_table_parent(const struct process_table *table,
                                    const struct process *process);

/* The CPU time of any process, hidden ones too; 0 if unknown. */
int64_t process_table_cpu_clock_ns(const struct process_table *table, pid_t pid);

/* Whether it is a living process of the job itself, and not a monitor, wrapper or zombie. */
bool process_table_is_counted(const struct process_table *table, const struct member *member);
