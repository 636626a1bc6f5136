/* What the parts of `top` share. */
#pragma once

#include "cli/command.h"
#include "model/job_filter.h"
#include "model/job_queue.h"
#include "render/grid.h"

/* The running jobs in some folders. */
struct top_scan {
    const struct invocation *invocation;
    struct job_filter filter;
    struct grid grid;
    size_t public_count;   /* the grid's further columns are for telling monitors apart */
    struct job_queue jobs; /* likewise */
    size_t problem_count;  /* folders that could not be read */
    struct error first_problem;
};

/* Gives a zeroed scan its columns. */
void top_scan_init(struct top_scan *scan, const struct invocation *invocation);
/* Replaces the grid's rows, with one for each job however many monitors it has. */
int top_scan_run(struct top_scan *scan, struct error *error);

/* Draws a frame of at most the terminal's height. */
typedef int top_painter(void *context, const struct terminal *terminal, FILE *out,
                        struct error *error);

/* Redraws the terminal on stdout until `q`, a signal or an error. */
int top_screen_run(top_painter *paint, void *context, int64_t refresh_ms, struct error *error);
