/* Percentiles by nearest rank. */
#pragma once

#include "base/number.h"

/*
 * The value at rank ceil(percent / 100 * count); percent 0 gives the lowest. UNKNOWN if there are
 * none. It reorders `values`, which must all be known, and takes linear time.
 */
int64_t percentile(int64_t *values, size_t count, unsigned percent);
