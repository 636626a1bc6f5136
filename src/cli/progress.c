/* Drawing and erasing the counter. */
#include "cli/progress.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "cli/message.h"

enum {
    FIRST_DRAW_MS = 1000,
    REDRAW_MS = 200,
    LINE_WIDTH = 48,
};

static void say_problem(void *context, const char *message)
{
    progress_clear(context);
    say("%s", message);
}

void progress_start(struct progress *progress, const char *what, bool is_wanted)
{
    bool shows = is_wanted && isatty(STDERR_FILENO);
    *progress = (struct progress){
        .what = what,
        .next_draw_ms = shows ? clock_uptime_ms() + FIRST_DRAW_MS : UNKNOWN,
        .problems = {say_problem, progress},
    };
}

void progress_count(struct progress *progress)
{
    progress->count++;
    if (!is_known(progress->next_draw_ms) || clock_uptime_ms() < progress->next_draw_ms)
        return;
    progress->next_draw_ms = clock_uptime_ms() + REDRAW_MS;
    /* From the background it would scribble over the prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground >= 0 && foreground != getpgrp())
        return;
    fprintf(stderr, "\rjobmon: %" PRId64 " %s", progress->count, progress->what);
    progress->is_drawn = true;
}

void progress_clear(struct progress *progress)
{
    if (progress->is_drawn)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    progress->is_drawn = false;
}
