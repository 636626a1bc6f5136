/* Decides when to look at the job's processes, and keeps what the looks show of its programs. */
#pragma once

#include "monitor/part_poll.h"
#include "monitor/program_history.h"
#include "monitor/program_victim.h"
#include "monitor/siblings.h"
#include "proc/budget.h"

/* Zeroed, it is ready. Times are from the job's start. */
struct program_watch {
    struct budget budget;
    bool has_looked, is_impossible;
    bool has_missed_an_end, has_news;
    uint8_t forced_looks;
    uint8_t background_us_per_ms; /* CPU time that the last look put down to no busy process */
    int64_t polled_ms, polled_bytes;
    /* The job at the last look. */
    int64_t looked_ms, looked_bytes, looked_faults, looked_cpu_us, looked_credited_us;
    int64_t peak_bytes;        /* the job's */
    int64_t looked_peak_bytes; /* when the programs' shares of it were taken */
    int64_t other_cpu_us, other_max_bytes;
    /* The program of all members that have ended in this scan, if they had one in common. */
    struct program *ended_program;
    int64_t ended_count, ended_credited_us;
    struct victim_search victims;
    struct programs programs;
    struct siblings siblings;
    struct program_history history;
};

/* True if the parts should be written now. */
bool program_watch_poll(struct program_watch *watch, const struct part_poll *poll);
void program_watch_put(const struct program_watch *watch, struct parts_text *text);
