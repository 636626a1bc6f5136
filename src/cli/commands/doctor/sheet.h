/*
 * The output of `doctor`. Each check writes both lines of text and typed facts. The table format
 * prints only the lines, and CSV and JSON only the facts.
 */
#pragma once

#include <jansson.h>

#include "render/rows.h"

enum {
    SHEET_MAX_PROBLEMS = 16
};

struct problem {
    char text[1024];
    char remedy[512];
};

struct sheet {
    bool is_for_people;
    struct terminal terminal;
    bool has_heading;
    json_t *object;          /* for JSON */
    struct row_writer *rows; /* for CSV */
    struct problem problems[SHEET_MAX_PROBLEMS];
    size_t problem_count;
    int result; /* the first failure, after which nothing more is written */
    struct error error;
};

/* `format` is table, csv or json. */
void sheet_begin(struct sheet *sheet, const char *format);
/* Writes the problems and finishes. Returns 0, or a negative errno with `sheet->error` set. */
int sheet_end(struct sheet *sheet);

void sheet_heading(struct sheet *sheet, const char *heading);
void sheet_line(struct sheet *sheet, const char *label, const char *format, ...) PRINTF_LIKE(3);

/* The key is SECTION.SUBJECT.NAME, without the parts that are NULL. JSON nests them. */
struct fact_key {
    const char *section, *subject, *name;
};
void sheet_fact(struct sheet *sheet, struct fact_key key, enum cell_type type, union cell value);
/* NULL and "" are unknown. */
void sheet_text(struct sheet *sheet, struct fact_key key, const char *text);

void sheet_problem(struct sheet *sheet, const char *remedy, const char *format, ...) PRINTF_LIKE(3);
