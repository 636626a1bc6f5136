/*
 * A cell as a line of a folder's files: its name, a space and its value. In text, control
 * characters and % are written as %XX. Nothing here allocates, or calls printf(), which would bring
 * in more of the C library than the monitor can afford.
 */
#pragma once

#include "model/field.h"

enum {
    NUMBER_MAX_BYTES = 19,
    ESCAPE_MAX_BYTES = 3, /* for each byte of text */
};

/* The most room that a field's line takes. */
size_t field_line_max_bytes(const struct field *field);

/* These return the end of what they wrote. An unknown or negative value has no line. */
char *field_line_put(char *at, const struct field *field, const void *holder);
char *field_line_put_number(char *at, const char *name, int64_t value);
/* Escapes `also` too. */
char *field_line_escape(char *at, struct span text, char also);

bool field_line_unescape(struct span text, char *buffer, size_t size);
/* What follows the name. Text is put in `buffer`. */
bool field_line_parse(enum cell_type type, struct span text, char *buffer, size_t size,
                      union cell *cell);
