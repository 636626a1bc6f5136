/* A counter on a terminal's last line, for work that turns out to take seconds. */
#pragma once

#include "base/error.h"
#include "base/number.h"

struct progress {
    const char *what; /* such as "jobs read" */
    int64_t count;
    int64_t next_draw_ms; /* UNKNOWN if stderr is no terminal */
    bool is_drawn;
    struct warner problems; /* says them on stderr, clear of the counter */
};

/* `progress` must stay where it is. */
void progress_start(struct progress *progress, const char *what, bool is_wanted);
void progress_count(struct progress *progress);
/* Takes the counter off the screen, until it is next due. */
void progress_clear(struct progress *progress);

/* For "%d job%s". */
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
