/* The kinds of cell that several histories have. Times are stored in ms, and sizes in bytes. */
#pragma once

#include "import/table/column.h"

/* Far above any real job, and low enough that sums and products of two cannot overflow. */
#define HIGHEST_COUNT INT64_C(2147483647)
#define HIGHEST_BYTES (INT64_C(1) << 60)

/* A size is one node's memory, and must be possible as that; but for total_bytes_kind. */
extern const struct cell_kind text_kind, count_kind, instant_kind, clock_duration_kind,
    seconds_kind, bytes_kind, total_bytes_kind, kibibytes_kind, mebibytes_kind;

/* Each returns 0 or a negative errno. */

/* Data tools write 4.0 in a column that has gaps. */
int parse_whole(struct span text, int64_t highest, int64_t *value);
/* With a point or a comma, and perhaps an exponent. 1,024 is refused, since it may be a whole
 * number. */
int parse_scaled(struct span text, int64_t factor, int64_t *value);
/* A number without a unit counts in `bare_unit`, and must be whole: 1.234 may be 1234. */
int parse_size(struct span text, int64_t bare_unit, int64_t *bytes);
/* A count, which sacct may write as 2K. */
int parse_number(struct span text, int64_t *count);
