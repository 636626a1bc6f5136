/* The job's programs, and what their processes have used, as far as looks at them have shown. */
#pragma once

#include "proc/program_name.h"
#include "proc/table.h"

enum {
    MAX_PROGRAMS = 24
};

struct program {
    char name[PROGRAM_NAME_SIZE];
    int64_t first_ms, last_ms; /* from the job's start */
    int64_t cpu_us;
    int64_t rss_bytes, earlier_rss_bytes; /* at the last look, and at the one before */
    int64_t max_rss_bytes, rss_at_peak_bytes, rss_at_oom_bytes;
    uint32_t processes, most_processes;
    uint16_t oom_kills, probable_oom_kills;
    uint8_t lane; /* its place in the history, from 1; or 0 */
};

/* Zeroed, there are none. A member's `program` counts from 1. */
struct programs {
    size_t count;
    size_t busy_members;
    int64_t credited_us;    /* to any program, also to those that were dropped since */
    int64_t counts_from_ms; /* the uptime before which CPU time is not the job's; or 0 */
    struct program items[MAX_PROGRAMS];
};

/* NULL if the member's use belongs to (other). */
static inline struct program *program_of(struct programs *programs, const struct member *member)
{
    return member->program && member->program <= MAX_PROGRAMS
               ? &programs->items[member->program - 1]
               : NULL;
}

/* Its larger share of any program's CPU time or memory, from 0 to 1; more if it was killed. */
double program_weight(const struct programs *programs, const struct program *program);

struct look_time {
    int64_t uptime_ms;
    int64_t offset_ms, earlier_offset_ms; /* from the job's start: this look, and the one before */
};

/* After a scan: names the new members, counts them, and credits their CPU time. */
void programs_count(struct programs *programs, struct process_table *table, struct look_time time);

/* Between scans: credits the members that were busy. False if one of them has ended. */
bool programs_glance(struct programs *programs, struct process_table *table, int64_t offset_ms);

void programs_credit(struct programs *programs, struct program *program, int64_t cpu_us);
