/* JSON that can stand inside a script element, built up in memory. */
#pragma once

#include "model/table.h"

/* Zeroed, it is empty. Once memory has run out, appending does nothing. */
struct html_json {
    char *bytes; /* not terminated */
    size_t length, capacity;
    bool is_out_of_memory;
};

void html_json_free(struct html_json *json);

/* For punctuation and keys: appends as it is. */
void html_json_raw(struct html_json *json, const char *text);
void html_json_span(struct html_json *json, struct span span);

/* UNKNOWN is null. */
void html_json_integer(struct html_json *json, int64_t value);

/*
 * Any bytes, as a string that holds no markup. What a terminal would be shown as \xNN reads the
 * same here, so names that differ only in such bytes stay apart. NULL is null.
 */
void html_json_text(struct html_json *json, const char *text);

/* Instants are milliseconds, and reals keep seven digits. */
void html_json_cell(struct html_json *json, enum cell_type type, union cell cell);
