/* What an importer says about its columns, and reading one cell by that. */
#pragma once

#include "import/problems.h"
#include "import/table/time.h"

#define NUMBER_BIT(number) (UINT64_C(1) << (number))

/* A cell, and the values of its row. */
struct table_cell {
    struct span text; /* not empty */
    int target;       /* the place in `texts` or `numbers` that its column stands for */
    struct span *texts;
    int64_t *numbers;
    struct midnights *midnights;
    void *row; /* for an importer's own kinds */
};

struct cell_kind {
    int (*read)(const struct table_cell *cell); /* 0, CELL_ROUNDED or a negative errno */
    const char *expected;                       /* completes "... is not" */
    bool is_text;
};

/* Histories quote nothing, so a cell may hold the delimiter. */
enum cell_content {
    HOLDS_NO_DELIMITER,
    HOLDS_PUNCTUATION, /* commas, colons and spaces, but no bar, tab or semicolon */
    HOLDS_ANYTHING,
};

struct table_column {
    const char *name;
    const struct cell_kind *kind; /* NULL if it is not read */
    int target;
    enum cell_content content;
    bool is_key;           /* a header must name one of these */
    bool is_for_jobs_only; /* it is not read on the line of a job's step */
};

struct table_format {
    const struct table_column *columns; /* the last has no name */
    const char *remedy;                 /* how to get a file that loads */
    const char *header;                 /* of a format whose files have none, with commas */
};

/* By its name, in any case and with any spaces or underscores. NULL for any other. */
const struct table_column *table_column_find(const struct table_format *format, struct span name);

/* Whether this is a scheduler's, or a data tool's, word for "no value". */
bool cell_is_null(struct span text);

/* Stores the value unless `result` is negative, and returns `result`. */
static inline int cell_store(const struct table_cell *cell, int result, int64_t value)
{
    if (result >= 0)
        cell->numbers[cell->target] = value;
    return result;
}

/* Names a cell that cannot be read. `outcome` is such as "it stays unknown". */
void cell_report(struct problems *problems, int64_t line, const struct table_column *column,
                 struct span text, const char *outcome);
