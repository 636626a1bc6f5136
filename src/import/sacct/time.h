/* sacct's spellings of times. The parsers return 0, SACCT_ROUNDED or a negative errno. */
#pragma once

#include "base/number.h"

enum {
    /* Read, but a spreadsheet has cut digits off. */
    SACCT_ROUNDED = 1,
    SACCT_DAYS_KEPT = 1024,
};

/* Local midnights already looked up, since asking the C library costs more than a whole line. */
struct midnights {
    struct midnight {
        char date[10];
        int64_t instant_ms; /* unknown on a day when the clocks change */
    } days[SACCT_DAYS_KEPT];
};

/* [DD-]HH:MM:SS[.fff] or MM:SS[.fff] */
int sacct_parse_duration(struct span text, int64_t *duration_ms);

/*
 * A local time with an unambiguous date, RFC 3339, or seconds since 1970. Zero `midnights` before
 * the first call.
 */
int sacct_parse_instant(struct span text, struct midnights *midnights, int64_t *instant_ms);

/* When the clocks go back, an hour occurs twice. The job's end tells in which one it began. */
int64_t sacct_resolve_start(int64_t start_ms, int64_t elapsed_ms, int64_t end_ms);
