/* What the parts of `show` share. */
#pragma once

#include "cli/command.h"
#include "model/finding.h"
#include "model/job_detail.h"
#include "model/job_filter.h"
#include "render/grid.h"

/* Which row is wanted. */
struct show_request {
    const char *job_id; /* or NULL for any job at or under `folder` */
    const char *folder;
    const struct job_filter *filter;
    int64_t attempt;  /* or UNKNOWN */
    const char *step; /* or NULL */
};

/*
 * Looks in the database and in the spool. Fills a cleared `detail` with the latest row, a whole job
 * before a step, and a zeroed `others` with the rest. -ENOENT if there is none.
 */
int show_find(const struct settings *settings, const struct show_request *request,
              struct job_detail *detail, struct grid *others, struct error *error);

/* Prints the latest of the rows that show_find() passed over, if any, and how to choose one. */
int show_print_others(struct grid *others, struct error *error);

void show_print_text(const struct job_detail *detail, const struct findings *findings);
int show_print_csv(const struct job_detail *detail, struct error *error);
int show_print_json(const struct job_detail *detail, const struct findings *findings,
                    struct error *error);
