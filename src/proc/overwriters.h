/* The processes that have a file open for writing at a position of their own, without O_APPEND. */
#pragma once

#include <stdint.h>

/* When the youngest began, or UNKNOWN if we can see none. `path` is spelt as /proc spells it. */
int64_t overwriters_latest_start_ticks(const char *path);
