/* Named spans of a job's time, laid out in lanes to go beside its charts. */
#pragma once

#include "render/parts/stack.h"

enum {
    MARKS_MOST_LANES = 4,
    MARKS_MOST_OF_PARTS = 512, /* so that one job cannot swell the page */
};

struct mark {
    const char *name; /* points into what the marks were made from */
    int64_t from_ms, to_ms;
    size_t lane; /* from 0; marks in one lane do not overlap */
};

/* In time order. Zeroed, it is empty. */
struct marks {
    struct mark *items;
    size_t count, capacity;
    size_t lanes;
    size_t left_out;      /* for lack of room */
    bool are_dispensable; /* one without room for its name is better left out */
};

/* Each fills empty `marks`, and returns 0 or -ENOMEM. */

/* When the parts of a kind ran, on any node. One that ran throughout marks nothing. */
int marks_of_parts(struct marks *marks, const struct job_detail *detail, enum part_kind kind);
/* Which program had the most of the job's METRIC_RSS or METRIC_CPU. */
int marks_of_stack(struct marks *marks, const struct stack *stack, const struct series *job,
                   enum metric metric);

void marks_free(struct marks *marks);

#define AUTO_MARKS __attribute__((cleanup(marks_free)))
