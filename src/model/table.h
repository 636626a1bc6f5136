/* Typed cells and the columns that describe them: all that a renderer sees. */
#pragma once

#include <math.h>

#include "base/number.h"

enum cell_type {
    CELL_TEXT,
    CELL_COUNT,
    CELL_BYTES,
    CELL_DURATION_MS,
    CELL_INSTANT_MS, /* since 1970, in UTC */
    CELL_REAL,
    CELL_RATIO, /* a real that people read as a percentage */
};

struct column {
    const char *name;   /* in CSV, JSON and SQL */
    const char *header; /* in a table for people */
    enum cell_type type;
    const char *help;
};

/* The column's type says which member holds. Unknown is NULL, UNKNOWN or NAN. */
union cell {
    const char *text;
    int64_t integer;
    double real;
};

static inline bool cell_type_is_real(enum cell_type type)
{
    return type == CELL_REAL || type == CELL_RATIO;
}

static inline bool cell_is_known(enum cell_type type, union cell cell)
{
    if (type == CELL_TEXT)
        return cell.text != NULL;
    return cell_type_is_real(type) ? !isnan(cell.real) : is_known(cell.integer);
}
