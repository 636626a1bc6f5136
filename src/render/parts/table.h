/* The table of one kind of a job's parts, as `show` and the page have it. */
#pragma once

#include "model/job_detail.h"
#include "render/grid.h"

/* A row has a part's columns, and then these. */
enum part_table_column {
    PART_TABLE_CPU_SHARE = PART_COLUMN_COUNT,
    PART_TABLE_MEAN_CPUS,
    PART_TABLE_WHERE,
    PART_TABLE_KILLED,
    PART_TABLE_COLUMN_COUNT,
};

struct part_table {
    struct grid grid; /* without rows where a table would only repeat the job's own figures */
    struct column_choice columns;
    const char *optional;                 /* as in struct table_layout */
    char note[8 * JOB_TEXT_SIZE];         /* goes under it, and may hold users' text */
    char only_program[2 * JOB_TEXT_SIZE]; /* in place of a table, where one program is the job */
};

/* Free it with grid_clear(&table->grid), also after a failure. */
int part_table_make(struct part_table *table, const struct job_detail *detail, enum part_kind kind,
                    struct error *error);
