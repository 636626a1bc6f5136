/* Gives what each poll saw to the phase that the last `jobmon mark` began. */
#pragma once

#include "monitor/part_poll.h"
#include "monitor/part_tally.h"

/* Zeroed, no phase has begun. */
struct phase_watch {
    struct part_tally tally;
    char name[PART_NAME_SIZE];
    int64_t began_ms;             /* on the job's time axis, like the next */
    int64_t counted_ms;           /* the tally has the time up to here */
    int64_t cpu_us;               /* the job's, at the last poll */
    int64_t seen_ms, seen_cpu_us; /* at the last poll that read the memory afresh */
    int64_t peak_bytes, written_peak_bytes;
    int late_marks; /* in a row: the next poll then covers more than this phase */
    bool is_finished;
};

/* Call it right after a poll with `is_boundary`. `rss_bytes` is what that found. */
void phase_watch_begin(struct phase_watch *watch, const char *name, int64_t rss_bytes);

/* For a mark at which no sample was taken. The phases on both sides of it are partial. */
void phase_watch_begin_late(struct phase_watch *watch, const char *name, int64_t offset_ms);

/* Something else has shown that the job held this much, at some time after `from_ms`. */
void phase_watch_raise(struct phase_watch *watch, int64_t from_ms, int64_t rss_bytes);

/* True if the parts should be written now. */
bool phase_watch_poll(struct phase_watch *watch, const struct part_poll *poll);
void phase_watch_put(const struct phase_watch *watch, enum job_scope scope,
                     struct parts_text *text);
void phase_watch_close(struct phase_watch *watch);
