/* Percentiles by nearest rank, found by selection rather than a full sort. */
#include "analysis/percentile.h"

static void swap(int64_t *a, int64_t *b)
{
    int64_t held = *a;
    *a = *b;
    *b = held;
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
    for (uint64_t seed = HASH_START; low < end;) {
        /* A scattered pivot and a three-way split keep sorted and repetitive input fast. */
        seed = hash_bytes(seed, &low, sizeof low);
        int64_t pivot = values[low + (seed >> 16) % (end - low)];
        size_t below_end = low;
        size_t above_start = end;
        for (size_t i = low; i < above_start;) {
            if (values[i] < pivot)
                swap(&values[i++], &values[below_end++]);
            else if (values[i] > pivot)
                swap(&values[i], &values[--above_start]);
            else
                i++;
        }
        if (wanted < below_end)
            end = below_end;
        else if (wanted >= above_start)
            low = above_start;
        else
            break;
    }
    return values[wanted];
}
