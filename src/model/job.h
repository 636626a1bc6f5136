/* One attempt of one job, as one source saw it or as the store has merged it. */
#pragma once

#include "model/metric.h"
#include "model/tags.h"

/* In each enum below, 0 is unknown. Files hold their names, never their values. */

enum job_state {
    STATE_UNKNOWN,
    STATE_RUNNING,
    STATE_SUCCEEDED,
    STATE_FAILED,
    STATE_OOM,
    STATE_TIMEOUT,
    STATE_CANCELLED,
    STATE_ENDED,
    STATE_LOST,
};

enum job_scope {
    SCOPE_UNKNOWN,
    SCOPE_JOB,
    SCOPE_SHARED,
    SCOPE_PARTIAL,
};

enum figure_source {
    SOURCE_UNKNOWN,
    SOURCE_CGROUP_V1,
    SOURCE_CGROUP_V2,
    SOURCE_PROC,
    SOURCE_FILES,
    SOURCE_SACCT,
    SOURCE_CYLC,
};

/* Why the monitor stopped. Unknown while it runs, and for imports. */
enum end_reason {
    END_UNKNOWN,
    END_PROCESS_EXIT, /* the watched process ended */
    END_STOP,
    END_SIGNAL, /* TERM, INT or HUP */
    END_CGROUP_REMOVED,
    END_FAILED_POLLS,
    END_SILENCE, /* it was killed, or its node died */
};

/* Whose limit an OOM kill enforced. */
enum oom_limit {
    OOM_LIMIT_UNKNOWN,
    OOM_LIMIT_JOB,   /* the job's own: memory_limit_bytes */
    OOM_LIMIT_INNER, /* a lower one inside the job, such as a step's */
    OOM_LIMIT_ABOVE, /* a ceiling that it shares with others, or the machine's memory */
};

enum stall_cause {
    STALL_UNKNOWN,
    STALL_QUIET,         /* next to no CPU or I/O */
    STALL_PROGRESS_FILE, /* busy, but the --progress file stood still */
};

enum {
    JOB_TEXT_SIZE = 256,
    JOB_NAME_SIZE = 1024,
    HEARTBEAT_MS = 60000,
};

/*
 * It holds no pointers, so it can be copied and sent to another process. Unknown is "", UNKNOWN,
 * NAN or an enum's 0. job_column.c says what each field means.
 */
struct job {
    int64_t row_id; /* in the database; 0 for a job that is not from there */
    int64_t attempt;
    int64_t array_index;
    int64_t time_limit_ms;
    enum job_state state;
    int64_t exit_status; /* 128 + N for death by signal N */
    int64_t started_ms;
    int64_t wall_ms;
    double cpus; /* for all of `nodes_seen` together; all of `nodes` in an import */
    int64_t max_rss_bytes;
    int64_t kernel_peak_bytes;
    int64_t memory_limit_bytes; /* of one node */
    int64_t stalled_ms;
    int64_t nodes;
    int64_t nodes_seen;
    enum job_scope scope;
    enum figure_source memory_source;
    enum figure_source cpu_source;

    /* Each metric's peak or total, in its column's unit: totals[METRIC_CPU] is cpu_time_ms. */
    int64_t totals[METRIC_RECORDED_COUNT];

    /* Evidence for findings. */
    enum end_reason end_reason;
    enum oom_limit oom_limit;
    double cpu_quota; /* in CPUs */
    int64_t stalls;
    int64_t last_stall_offset_ms; /* from `started_ms` to the last progress before it */
    int64_t last_stall_ms;
    enum stall_cause stall_cause;

    /* For telling which sources describe the same job. */
    int64_t id_is_generated; /* 1 or unknown */
    char source_id[JOB_TEXT_SIZE];
    char raw_job_id[JOB_TEXT_SIZE];
    char workflow_task[JOB_TEXT_SIZE];
    char cgroup[JOB_NAME_SIZE];

    char job_id[JOB_TEXT_SIZE];
    char step[JOB_TEXT_SIZE];
    char name[JOB_NAME_SIZE];
    char scheduler[JOB_TEXT_SIZE];
    char cluster[JOB_TEXT_SIZE];
    char workflow[JOB_TEXT_SIZE];
    char cycle[JOB_TEXT_SIZE];
    char user[JOB_TEXT_SIZE];
    char host[JOB_TEXT_SIZE];
    struct tags tags;
};

/* Names by value, NULL at 0, with a NULL after the last. */
extern const char *const job_state_names[];
extern const char *const job_scope_names[];
extern const char *const figure_source_names[];
extern const char *const end_reason_names[];
extern const char *const oom_limit_names[];
extern const char *const stall_cause_names[];

/* The value that has this name in one of the lists above, or 0. */
unsigned job_enum_value(const char *const names[], struct span name);

/* Makes everything unknown. Cheap enough to call for each of a million rows. */
void job_clear(struct job *job);

/* Used over granted, or NAN. */
double job_cpu_efficiency(const struct job *job);
double job_memory_efficiency(const struct job *job);

/* The state of a monitored job, from its end_reason, exit status, OOM kills and time limit. */
enum job_state job_state_from_evidence(const struct job *job);

/* Whether jobmon itself measured this: such memory figures hold no page cache. */
bool source_is_monitor(enum figure_source source);
