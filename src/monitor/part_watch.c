/* Passes each poll to the watchers of the job's parts, and gathers what they have seen. */
#include "monitor/part_watch.h"

#include "spool/files.h"

void part_watch_open(struct part_watch *watch, struct plan *plan)
{
    watch->plan = plan;
}

void part_watch_close(struct part_watch *watch)
{
    phase_watch_close(&watch->phases);
    step_watch_close(&watch->steps);
    *watch = (struct part_watch){0};
}

bool part_watch_poll(struct part_watch *watch, const struct part_poll *poll)
{
    bool is_due = poll->is_out_of_memory;
    is_due |= phase_watch_poll(&watch->phases, poll);
    is_due |= step_watch_poll(&watch->steps, poll);
    is_due |= program_watch_poll(&watch->programs, poll);
    return is_due;
}

void part_watch_put(void *context, struct parts_text *text)
{
    const struct part_watch *watch = context;
    if (watch->gpus)
        gpu_ledger_put(&watch->gpus->ledger, watch->gpus->moment, GPU_PARTS_MAX_BYTES, text);
    phase_watch_put(&watch->phases, watch->plan->target.job.scope, text);
    step_watch_put(&watch->steps, text);
    /* Last, since their histories take what room is left. */
    program_watch_put(&watch->programs, text);
}
