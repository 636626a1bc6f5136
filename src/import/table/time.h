/* Histories' spellings of times. The parsers return 0, CELL_ROUNDED or a negative errno. */
#pragma once

#include "base/number.h"

enum {
    /* Read, but a spreadsheet has cut digits off. */
    CELL_ROUNDED = 1,
    MIDNIGHTS_KEPT = 1024,
};

/* Local midnights already looked up, since asking the C library costs more than a whole line. */
struct midnights {
    struct midnight {
        char date[10];
        int64_t instant_ms; /* unknown on a day when the clocks change */
    } days[MIDNIGHTS_KEPT];
};

/* [DD-]HH:MM:SS[.fff] or MM:SS[.fff] */
int parse_clock_duration(struct span text, int64_t *duration_ms);

/*
 * A local time with an unambiguous date, RFC 3339, or seconds, milliseconds or microseconds since
 * 1970. Zero `midnights` before the first call.
 */
int parse_history_instant(struct span text, struct midnights *midnights, int64_t *instant_ms);

/* When the clocks go back, an hour occurs twice. The job's end tells in which one it began. */
int64_t resolve_start(int64_t start_ms, int64_t elapsed_ms, int64_t end_ms);
