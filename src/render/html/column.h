/* One column of the page's jobs, in which a repeated value is a short code. */
#pragma once

#include "base/name_index.h"
#include "render/html/json.h"

/* Zeroed, it is empty. */
struct html_column {
    struct html_json values; /* each after a comma */
    struct html_json codes;  /* the same */
    struct name_index index; /* of the values, but the first `forgotten` */
    size_t forgotten;
    uint32_t last_code;
    int64_t repeats; /* of the last code, not yet in `codes` */
};

void html_column_free(struct html_column *column);

/* Returns 0 or -ENOMEM, after which the column can only be freed. */
int html_column_add(struct html_column *column, enum cell_type type, union cell cell);

/*
 * Writes {"values": [...], "codes": [...]}. A code is 0 for the next new value, N for the Nth
 * value, or -N for the last code N times more. So a column whose cells are all the same, or all
 * different, needs next to no codes.
 */
void html_column_write(const struct html_column *column, FILE *out);
