/* What rows.c shares with the formats behind it. */
#pragma once

#include "render/rows.h"

enum {
    REAL_DIGITS = 15 /* as many as a double always holds, and as SQLite prints */
};

struct row_writer {
    const struct row_format *format;
    const struct column *const *columns;
    size_t column_count;
    size_t row_count; /* added so far */
    FILE *out;

    /* A table holds its cells as escaped text, row after row, until it knows their widths. */
    struct table_layout layout;
    struct terminal terminal;
    char **texts;
    size_t text_count, text_capacity;
};

int table_rows_add(struct row_writer *writer, const union cell cells[], struct error *error);
int table_rows_finish(struct row_writer *writer, struct error *error);
int csv_rows_add(struct row_writer *writer, const union cell cells[], struct error *error);
int csv_rows_finish(struct row_writer *writer, struct error *error);
int json_rows_add(struct row_writer *writer, const union cell cells[], struct error *error);
int json_rows_finish(struct row_writer *writer, struct error *error);
