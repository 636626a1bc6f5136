/* One attempt of one job, as one source saw it or as the store has merged it. */
#pragma once

#include "model/metric.h"
#include "model/source.h"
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

/* Why the monitor stopped. Unknown while it runs, and for imports. */
enum end_reason {
    END_UNKNOWN,
    END_PROCESS_EXIT, /* the watched process ended */
    END_STOP,
    END_SIGNAL, /* TERM, INT or HUP */
    END_CGROUP_REMOVED,
    END_FAILED_POLLS,
    END_SILENCE, /* it was killed, or its node died */
    /* The scheduler wrote that it was killing the job. */
    END_TIME_LIMIT,
    END_CANCELLED,
    END_RUN_KILLED, /* `jobmon run` died before its command's status was known */
    END_IN_THE_WAY, /* the job was waiting for the monitor, its child */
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
    STALL_GPU_SPINNING,  /* a GPU was fully busy at idle power, as in a collective that hangs */
};

/* Unknown for the job's own script. */
enum watched_process {
    WATCHED_UNKNOWN,
    WATCHED_TASK, /* a task of one of the scheduler's steps */
    /* The same, on a node where each step gets a monitor and nothing runs outside the steps. */
    WATCHED_EACH_STEP,
};

enum {
    JOB_TEXT_SIZE = 256,
    JOB_NAME_SIZE = 1024,
    GPU_MODEL_SIZE = 96,
    HEARTBEAT_MS = 60000,
};

/*
 * It holds no pointers, so it can be copied and sent to another process. Unknown is "", UNKNOWN,
 * NAN or an enum's 0. Each field but the first and the last is a row of columns.def.
 */
struct job {
    int64_t row_id; /* in the database; 0 for a job that is not from there */
#define INTEGER(name, ...) int64_t name;
#define INSTANT(name, ...) int64_t name##_ms;
#define REAL(name, ...) double name;
#define CHOICE(name, type, ...) enum type name;
#include "model/each_column.h"
    /* Each metric's peak or total, in its column's unit: totals[METRIC_CPU] is cpu_time_ms. */
    int64_t totals[METRIC_RECORDED_COUNT];
#define TEXT(name, size, ...) char name[size];
#include "model/each_column.h"
    struct tags tags;
};

/* Names by value, NULL at 0, with a NULL after the last. */
extern const char *const job_state_names[];
extern const char *const job_scope_names[];
extern const char *const end_reason_names[];
extern const char *const oom_limit_names[];
extern const char *const stall_cause_names[];
extern const char *const watched_process_names[];

/* Makes everything unknown. Cheap enough to call for each of a million rows. */
void job_clear(struct job *job);

/* Gives a task of an array the array's id, out of its own, unless it has that. */
void job_fill_array_id(struct job *job);

/* The state of a monitored job, from its end_reason, exit status, OOM kills and time limit. */
enum job_state job_state_from_evidence(const struct job *job);

/* By how much a source may fall short of a job's wall time, and still have seen the whole job. */
int64_t job_coverage_slack_ms(int64_t wall_ms);

/* Whether monitors saw all of the job's time, on each node that had one. */
bool job_was_monitored_throughout(const struct job *job);

/* Some of its nodes had no monitor. */
bool job_misses_nodes(const struct job *job);

/* The most that a poll saw, if a large part of the peak is an estimate above that; else UNKNOWN. */
int64_t job_polled_peak_if_far_below(const struct job *job);

/* What it may have held with the pages that it freed lazily, if that is much more; else UNKNOWN. */
int64_t job_possible_peak_if_far_above(const struct job *job);

/* It reached its end, for all that is known. A status or a signal may say otherwise. */
bool job_seems_to_have_finished(const struct job *job);

/* It failed, ran out of memory or ran out of time. */
bool job_has_failed(const struct job *job);

/* The time between the monitor's looks at a job's threads and output, by the job's age. */
static inline int64_t job_work_look_gap_ms(int64_t age_ms)
{
    return MIN(age_ms / 5, MINUTE_MS);
}
