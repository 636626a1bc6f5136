/* Passes each poll to the watchers of the job's parts, and gathers what they have seen. */
#include "monitor/part_watch.h"

void part_watch_open(struct part_watch *watch, struct plan *plan)
{
    watch->plan = plan;
}

void part_watch_close(struct part_watch *watch)
{
    *watch = (struct part_watch){0};
}

bool part_watch_poll(struct part_watch *watch, const struct part_poll *poll)
{
    (void)watch;
    return poll->is_out_of_memory;
}

void part_watch_put(void *context, struct parts_text *text)
{
    (void)context;
    (void)text;
}
