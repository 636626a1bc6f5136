/* Counts what an import could not read, and reports the first hundred problems. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Warnings that are given once, and do not count as problems. */
enum remark {
    REMARK_ROUNDED,
    REMARK_CUT,
    REMARK_STEP_WITHOUT_SUFFIX,
};

struct problems {
    const char *path;
    const struct warner *warner;
    int count;
    unsigned remarks_made; /* a bit each */
};

/* Says "PATH:LINE: ...", or with `line` 0 "PATH: ...". */
void problems_add(struct problems *problems, int64_t line, const char *format, ...) PRINTF_LIKE(3);

/* Says it the first time only, and does not count it. */
void problems_remark(struct problems *problems, enum remark remark, int64_t line, const char *text);

/* Says how many went unnamed, and returns the count. */
int problems_finish(const struct problems *problems);
