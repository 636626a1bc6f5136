/* Typed cells and the columns that describe them: all that a renderer sees. */
#pragma once

#include <math.h>
#include <string.h>

#include "base/number.h"

enum cell_type {
    CELL_TEXT,
    CELL_COUNT,
    CELL_BYTES,
    CELL_DURATION_MS,
    CELL_INSTANT_MS, /* since 1970, in UTC */
    CELL_REAL,
    CELL_RATIO, /* a real that people read as a percentage */
    CELL_ENERGY_J,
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

static inline union cell cell_unknown(enum cell_type type)
{
    if (type == CELL_TEXT)
        return (union cell){.text = NULL};
    return cell_type_is_real(type) ? (union cell){.real = NAN} : (union cell){.integer = UNKNOWN};
}

/* As strcmp() does. Unknown is below every value. */
static inline int cell_compare(enum cell_type type, union cell a, union cell b)
{
    if (type == CELL_TEXT)
        return a.text && b.text ? strcmp(a.text, b.text) : !!a.text - !!b.text;
    bool a_is_known = cell_is_known(type, a);
    bool b_is_known = cell_is_known(type, b);
    if (!a_is_known || !b_is_known)
        return a_is_known - b_is_known;
    if (cell_type_is_real(type))
        return (a.real > b.real) - (a.real < b.real);
    return (a.integer > b.integer) - (a.integer < b.integer);
}

#define LAST_INSTANT_MS INT64_C(253402300799000) /* the end of the year 9999 */

/* False for a negative number, and for a time or a real beyond all reason. */
static inline bool cell_is_possible(enum cell_type type, union cell cell)
{
    if (type == CELL_TEXT)
        return true;
    if (cell_type_is_real(type))
        return cell.real >= 0 && cell.real <= 1e12;
    return cell.integer >= 0 && (type != CELL_INSTANT_MS || cell.integer <= LAST_INSTANT_MS);
}
