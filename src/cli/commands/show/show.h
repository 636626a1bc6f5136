/* What the parts of `show` share. */
#pragma once

#include "analysis/array.h"
#include "cli/command.h"
#include "model/finding.h"
#include "model/job_detail.h"
#include "model/job_filter.h"
#include "model/job_queue.h"
#include "render/parts/table.h"

/* Which row is wanted. */
struct show_request {
    const char *job_id; /* or NULL for any job at or under `folder` */
    const char *folder;
    const struct job_filter *filter;
    int64_t attempt;  /* or UNKNOWN */
    const char *step; /* or NULL */
    const char *node; /* whose figures alone are wanted, or NULL */
    const struct family_rules *families;
};

struct shown_array {
    struct job_array array;
    struct job_queue jobs; /* at the tasks' places */
};

struct shown_job {
    struct job_detail detail;
    bool is_one_node;         /* of several */
    struct shown_array tasks; /* if it has any, the id is an array's, and `detail` is empty */
};

/*
 * Looks in the database and in the spool, and merges what it finds as a load would. Fills a cleared
 * `shown` with the latest row, a whole job before a step, and a zeroed `others` with the rest.
 * -ENOENT if there is none.
 */
int show_find(const struct settings *settings, const struct show_request *request,
              struct shown_job *shown, struct grid *others, struct error *error);

/* Takes one folder's job as its row would have it. Returns 1 if that is the one wanted, else 0. */
int show_take_folder(const struct show_request *request, struct job_detail *folder,
                     struct shown_job *shown, struct error *error);

/* Prints the latest of the rows that show_find() passed over, if any, and how to choose one. */
int show_print_others(struct grid *others, struct error *error);

/* Zeroed, it is empty. */
struct shown_parts {
    struct part_table tables[PART_KIND_COUNT];
};

int shown_parts_make(struct shown_parts *parts, const struct job_detail *detail,
                     struct error *error);
void shown_parts_free(struct shown_parts *parts);

#define AUTO_SHOWN_PARTS __attribute__((cleanup(shown_parts_free)))

/* The tables that have rows. */
int show_print_parts(const struct terminal *terminal, const struct shown_parts *parts,
                     struct error *error);
/* Memory and CPU over time, each above the programs, phases and steps of the same time. */
int show_print_charts(const struct terminal *terminal, const struct job_detail *detail,
                      const struct shown_parts *parts, struct error *error);

enum {
    SHOW_LINE_ROOM = 2 * TAGS_MAX_BYTES,
    SHOW_LABEL_WIDTH = 10,
};

/* Appends a part of a list, if `value` is not empty. */
void show_append_part(char *line, const char *before, const char *value);
/* Prints the line unless it is empty, and empties it. */
void show_print_field(const struct terminal *terminal, const char *label, char *line);
void show_print_heading(const struct terminal *terminal, const char *style, const char *text);

/* CSV has a row for each task. */
int show_print_array(const struct shown_array *shown, const struct row_format *format,
                     struct error *error);
int show_print_text(const struct shown_job *shown, const struct findings *findings,
                    struct error *error);
int show_print_series(const struct series *series, const struct row_format *format,
                      struct error *error);
int show_print_json(const struct job_detail *detail, const struct findings *findings,
                    struct error *error);
