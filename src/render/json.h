/* Cells as JSON values. Each returns a new reference, or NULL if memory ran out. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "model/table.h"

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
json_t *json_of_text(const char *text);
json_t *json_of_cell(enum cell_type type, union cell cell);
/* An object with a member for each column. */
json_t *json_of_row(const struct column *const columns[], size_t column_count,
                    const union cell cells[]);

/* These take `value` over. If either is NULL, or memory runs out, they free both and give NULL. */
json_t *json_with_item(json_t *array, json_t *value);
json_t *json_with_member(json_t *object, const char *name, json_t *value);

/*
 * Prints `value`, which it takes over, with no newline after it. A NULL value counts as lack of
 * memory. `flags` are jansson's, such as JSON_INDENT(2). All control characters are escaped.
 */
int json_print_new(json_t *value, size_t flags, FILE *out, struct error *error);
