/* Compares like processes: those of one program that one parent started together. */
#pragma once

#include "model/part.h"
#include "monitor/programs.h"

struct tally {
    int64_t count, sum, most, least;
};

/* How far one process stands out among its like. Zeroed, none does. */
struct spread {
    uint64_t name_hash; /* of their program */
    int64_t most, typical;
};

struct cohort {
    pid_t parent;   /* 0: there is none */
    bool is_unlike; /* they do different things, or take turns */
    int64_t start_ticks;
    struct tally ended_cpu_ms;
    int64_t unseen_cpu_ms; /* the most that one may have used after it was last seen */
    int64_t held_up_at_ms; /* the busiest one's CPU time when the slowest last wanted as much */
    struct spread work, memory;
};

/* Zeroed, it is ready. Times are uptimes. */
struct siblings {
    int64_t current_at_ms; /* when the members' CPU times were last up to date */
    int64_t check_due_ms;
    struct spread work, memory; /* the widest of the cohorts that have ended */
    struct cohort cohorts[MAX_PROGRAMS];
};

void siblings_note_end(struct siblings *siblings, const struct member *member, int64_t now_ms);

/* After a look, and now and then between looks. `age_ms` is the job's. */
void siblings_compare(struct siblings *siblings, const struct programs *programs,
                      const struct process_table *table, int64_t now_ms, int64_t age_ms);

/* Adds the figures to the part, if its program has the job's widest spread. */
void siblings_describe(const struct siblings *siblings, const struct programs *programs,
                       struct part *part);
