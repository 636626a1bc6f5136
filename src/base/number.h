/* Quantities: the value that means "unknown", units, and strict parsers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/*
 * An integer that was not measured. It is below every real value, so MAX() skips it. For doubles,
 * unknown is NAN.
 */
#define UNKNOWN INT64_MIN

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

static inline bool is_known(int64_t value)
{
    return value != UNKNOWN;
}

/* The sum of those that are known. It saturates at INT64_MAX. */
int64_t add_known(int64_t a, int64_t b);

static inline int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* The parsers return 0, -EINVAL for the wrong form or -ERANGE, and ignore the locale. */

/* Decimal digits and nothing else, up to INT64_MAX. */
int parse_count(struct span text, int64_t *count);
/* Digits with an optional fraction: 2, 0.5, .5 */
int parse_decimal(struct span text, double *value);
/* 250ms, 10 (seconds), 1.5s, 2m, "2 min", 1h30m, 30d, 2w, or ISO 8601 such as PT10S. Any case. */
int parse_duration_ms(struct span text, int64_t *duration_ms);
/* 4096, 512K, 1.5G, "2 GiB", 2GB. Any case. Units are powers of 1024, as schedulers have them. */
int parse_size_bytes(struct span text, int64_t *size_bytes);

/* Text for people, returned by value: printf("%s", format_bytes(n).text). Unknown is "-". */
struct label {
    char text[40];
};

/* 0 B, 512 KiB, 1.5 GiB, 104 MiB */
struct label format_bytes(int64_t bytes);
/* 250ms, 1.5s, 42s, 3m05s, 2h07m, 3d04h */
struct label format_duration(int64_t duration_ms);
/* 0.873 as 87% */
struct label format_percent(double ratio);
