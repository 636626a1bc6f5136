/*
 * The polls that follow the start of a phase or a step, which may be over before the next regular
 * one. They have a budget of their own, and leave the ration in pace.h alone.
 */
#pragma once

#include "base/number.h"
#include "proc/budget.h"

/* Zeroed, nothing is due. */
struct part_pace {
    int64_t began_ms; /* of the youngest part */
    int64_t due_ms;   /* or 0 */
    struct budget budget;
};

void part_pace_begin(struct part_pace *pace, int64_t began_ms);

/* Call it after each poll that a part caused. `again_in_ms` is what that asked for, or UNKNOWN. */
void part_pace_polled(struct part_pace *pace, int64_t now_ms, int64_t interval_ms,
                      int64_t again_in_ms);

static inline int64_t part_pace_due_ms(const struct part_pace *pace)
{
    return pace->due_ms ? pace->due_ms : INT64_MAX;
}
