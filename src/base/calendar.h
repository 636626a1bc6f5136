/* The local calendar's days, ISO weeks, months and years. */
#pragma once

#include "base/clock.h"

enum calendar_unit {
    CALENDAR_DAY,
    CALENDAR_WEEK,
    CALENDAR_MONTH,
    CALENDAR_YEAR,
};

/* When the next one after this instant's begins. INT64_MAX beyond the year 9999. */
int64_t calendar_next_ms(enum calendar_unit unit, int64_t instant_ms);

/* Takes 2026, 2026-11, 2026-W48 or 2026-11-30. The period ends just before *to_ms. */
bool calendar_parse_period(struct span text, int64_t *from_ms, int64_t *to_ms);
