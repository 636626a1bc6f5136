/* How many GPUs a job should ask for, and how large. */
#pragma once

#include "analysis/advice/need.h"

/* Figures are UNKNOWN or NAN for a job without GPUs, and where the runs do not tell. */
struct gpu_advice {
    int64_t count, asked_count; /* on all nodes together */
    struct need memory;         /* on each GPU */
    double saved_hours;
    bool is_measured;    /* else `count` only repeats the request */
    bool uses_none;      /* in any of the runs that count */
    bool is_starved;     /* in the latest of them */
    bool fills_its_gpus; /* so `memory` is their size, without a margin */
};

/* `runs` are oldest first. Only those on as many nodes as `typical` count. */
struct gpu_advice advise_gpus(const struct run *runs, size_t count, const struct run *typical);
