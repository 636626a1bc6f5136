/* The remarks below suggest's table. One that many rows share is said once. */
#pragma once

#include "analysis/advice/advice.h"
#include "base/name_index.h"

struct row_note {
    const struct subject *subject;
    char *remarks;
};

struct sentence_count {
    struct span text; /* in the first remarks that have it */
    size_t rows;
};

/* Zeroed, it is empty. */
struct notes {
    struct row_note *rows;
    size_t count, capacity;
    struct name_index index;
    struct sentence_count *sentences; /* by their numbers in the index */
    size_t sentence_capacity;
};

/* For each row of the table, in its order. Returns 0 or -ENOMEM. */
int notes_add(struct notes *notes, const struct subject *subject, const char *remarks);
void notes_print(struct notes *notes);
void notes_free(struct notes *notes);
