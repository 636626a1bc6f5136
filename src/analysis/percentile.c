/* Percentiles by nearest rank, found by selection rather than a full sort. */
#include "analysis/percentile.h"

/* Moves those below the pivot to the front, and counts them. A branch here would be a coin toss. */
static size_t gather_below(int64_t *values, size_t count, int64_t pivot, bool or_equal)
{
    size_t gathered = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];
        values[i] = values[gathered];
        values[gathered] = value;
        gathered += or_equal ? value <= pivot : value < pivot;
    }
    return gathered;
}

static int64_t extreme(const int64_t *values, size_t count, bool is_highest)
{
    int64_t found = values[0];
    for (size_t i = 1; i < count; i++)
        found = is_highest ? MAX(found, values[i]) : MIN(found, values[i]);
    return found;
}

int64_t percentile(int64_t *values, size_t count, unsigned percent)
{
    if (!count)
        return UNKNOWN;
    size_t wanted = MAX((count * percent + 99) / 100, 1) - 1;
    if (wanted == 0 || wanted == count - 1)
        return extreme(values, count, wanted > 0);
    size_t low = 0;
    size_t end = count;
    for (uint64_t seed = HASH_START; low < end && low <= wanted;) {
        /* A scattered pivot and a three-way split keep sorted and repetitive input fast. */
        seed = hash_bytes(seed, &low, sizeof low);
        int64_t pivot = values[low + (seed >> 16) % (end - low)];
        size_t below_end = low + gather_below(values + low, end - low, pivot, false);
        if (wanted < below_end)
            end = below_end;
        else
            low = below_end + gather_below(values + below_end, end - below_end, pivot, true);
    }
    return values[wanted];
}
