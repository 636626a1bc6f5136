/* A column that is a member of a struct, such as a job or a part, and access to it as a cell. */
#pragma once

#include <string.h>

#include "model/table.h"

struct field {
    struct column column;
    uint32_t offset, size;
    /* For an enum that is shown as text: its names by value, NULL at 0 and after the last. */
    const char *const *choices;
};

#define FIELD_AT(type, member) offsetof(type, member), sizeof(((type *)0)->member)

static inline bool field_is_free_text(const struct field *field)
{
    return field->column.type == CELL_TEXT && !field->choices;
}

/* Text points into `holder` or at a constant. A load calls this a hundred times for each job. */
static inline union cell field_get(const struct field *field, const void *holder)
{
    const char *member = (const char *)holder + field->offset;
    union cell cell;
    if (field->choices) {
        unsigned value;
        memcpy(&value, member, sizeof value);
        cell.text = field->choices[value];
    } else if (field->column.type == CELL_TEXT) {
        cell.text = member[0] ? member : NULL;
    } else {
        memcpy(&cell, member, sizeof cell);
    }
    return cell;
}

/* False if text was cut to fit, or is not among the choices and so became unknown. */
bool field_set(const struct field *field, void *holder, union cell value);
