/* Clocks, and calendar time as text. An instant is milliseconds since 1970 in UTC. */
#pragma once

#include "base/number.h"

int64_t clock_realtime_ms(void);
/* Never jumps, and counts through suspension. Process start times in /proc use this clock. */
int64_t clock_uptime_ms(void);
/* The CPU time that this process has used. */
int64_t clock_own_cpu_us(void);

/* RFC 3339 in UTC, to the second: 2026-01-31T08:00:00Z. Unknown is "-". */
struct label format_instant(int64_t instant_ms);
/* In the local zone, by a strftime format. Unknown is "-". */
struct label format_local_instant(int64_t instant_ms, const char *format);

/*
 * YYYY-MM-DD, optionally with T or a space and HH:MM[:SS[.fff]], optionally with Z or an offset.
 * Without a zone it is local, and a time that occurs twice is the earlier one. Returns 0 or
 * -EINVAL.
 */
int parse_instant_ms(struct span text, int64_t *instant_ms);

/* An instant as above, or an age before now such as 7d. */
int parse_instant_or_age_ms(struct span text, int64_t *instant_ms);
