/* Divides the job's memory and CPU use among its programs, at each point of its series. */
#pragma once

#include "render/parts/table.h"

enum {
    STACK_MOST_PROGRAMS = 8
};

/* For each point of the job's series. Both are NAN where the job's own figure is unknown. */
struct stack_level {
    double rss_bytes;
    double cpu_share; /* of the job's CPU time in the point's span */
};

struct stack_layer {
    const char *name;
    struct stack_level *levels;
};

/* The layers add up to the job's curve, and the last is `(other)`. Zeroed, it is empty. */
struct stack {
    struct stack_layer layers[STACK_MOST_PROGRAMS + 1];
    size_t count;
};

/*
 * Fills an empty stack with those of the table's programs that have a series, if any do. The names
 * are the table's. Returns 0 or -ENOMEM.
 */
int stack_make(struct stack *stack, const struct job_detail *detail,
               const struct part_table *programs);
void stack_free(struct stack *stack);

#define AUTO_STACK __attribute__((cleanup(stack_free)))

/* Where the span of a series' point begins. */
static inline int64_t span_start_ms(const struct series *series, size_t index)
{
    return index ? series->points[index - 1].offset_ms : 0;
}
