/* Holds the latest jobs back, so that steps find their job in any order and in bounded memory. */
#pragma once

#include "import/problems.h"
#include "import/sacct/row.h"
#include "model/job_sink.h"

enum {
    SACCT_WINDOW_JOBS = SMALLER_TO_FUZZ(1 << 15, 8)
};

struct sacct_window;

/* NULL for want of memory. */
struct sacct_window *sacct_window_new(const struct job_sink *sink, struct problems *problems);

/* Takes impossible figures out of the row. May deliver the oldest job. */
int sacct_window_add(struct sacct_window *window, struct sacct_row *row, int64_t line,
                     struct error *error);

/* Delivers the rest. */
int sacct_window_flush(struct sacct_window *window, struct error *error);

/* Takes NULL too. */
void sacct_window_free(struct sacct_window *window);
