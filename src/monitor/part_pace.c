/* The polls that follow the start of a phase or a step. It reads no clock. */
#include "monitor/part_pace.h"

enum {
    FIRST_WAIT_MS = 20,
    YOUNG_MS = 8000,
    /* A poll is counted at this, whatever it took: 150 of them at once, and then ten a second. */
    POLL_CPU_US = 300,
};

void part_pace_begin(struct part_pace *pace, int64_t began_ms)
{
    pace->began_ms = MAX(pace->began_ms, began_ms);
}

void part_pace_polled(struct part_pace *pace, int64_t now_ms, int64_t interval_ms,
                      int64_t again_in_ms)
{
    if (now_ms >= part_pace_due_ms(pace))
        budget_spend(&pace->budget, now_ms, POLL_CPU_US);
    int64_t age_ms = now_ms - pace->began_ms;
    int64_t wait_ms = age_ms < YOUNG_MS ? MAX(age_ms / 2, FIRST_WAIT_MS) : interval_ms;
    if (is_known(again_in_ms))
        wait_ms = MIN(wait_ms, again_in_ms);
    wait_ms = MAX(wait_ms, budget_allows_from_ms(&pace->budget) - now_ms);
    pace->due_ms = wait_ms < interval_ms ? now_ms + wait_ms : 0;
}
