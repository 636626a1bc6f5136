/* Cells as JSON values. Each returns a new reference, or NULL if memory ran out. */
#pragma once

#include <jansson.h>

#include "model/table.h"

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
json_t *json_of_text(const char *text);
json_t *json_of_cell(enum cell_type type, union cell cell);
