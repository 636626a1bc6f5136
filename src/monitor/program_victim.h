/* Which program an OOM kill hit. The kernel tells that only to its own log. */
#pragma once

#include "monitor/programs.h"

/* A process that has just died. */
struct suspect {
    struct program *program; /* NULL for none */
    int64_t bytes;
    int64_t died_by_ms;
    bool was_killed;
    bool was_seen_late; /* so no process can have come, grown and gone unseen since */
};

/* Zeroed, it is ready. Times are uptimes. */
struct victim_search {
    bool has_seen_a_kill;
    int64_t unplaced_kills, give_up_ms;
    struct suspect suspects[3]; /* the likeliest first */
};

void victim_note_death(struct victim_search *search, struct suspect death);

/* After each look. */
void victim_search_on(struct victim_search *search, struct programs *programs,
                      const struct process_table *table, int64_t new_kills, int64_t now_ms);
