/* Passes each poll to the watchers of the job's parts, and gathers what they have seen. */
#pragma once

#include "model/part_text.h"
#include "monitor/gpu_watch.h"
#include "monitor/part_poll.h"
#include "monitor/phase_watch.h"
#include "monitor/program_watch.h"
#include "monitor/step_watch.h"

/* Zeroed, it is ready. */
struct part_watch {
    struct plan *plan;
    const struct gpu_watch *gpus; /* or NULL; the recorder polls it */
    struct phase_watch phases;
    struct step_watch steps;
    struct program_watch programs; /* last, since most of its history is never touched */
};

void part_watch_open(struct part_watch *watch, struct plan *plan);
void part_watch_close(struct part_watch *watch);

/* True if the parts should be written now, rather than with the next heartbeat. */
bool part_watch_poll(struct part_watch *watch, const struct part_poll *poll);

/* The context is the watch. */
void part_watch_put(void *context, struct parts_text *text);
