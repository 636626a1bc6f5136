/* Arrays that grow. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for `needed` items, doubling. Yields 0, or -ENOMEM with the array as it was. */
#define ARRAY_RESERVE(items, capacity, needed) \
    array_reserve(&(items), &(capacity), needed, sizeof(__typeof__(*(items))))

static inline int array_reserve(void *items_pointer, size_t *capacity, size_t needed,
                                size_t item_size)
{
    if (needed <= *capacity)
        return 0;
    if (needed > SIZE_MAX / 2 / item_size)
        return -ENOMEM;
    size_t larger = needed > *capacity * 2 ? needed : *capacity * 2;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, larger * item_size);
    if (!items)
        return -ENOMEM;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return 0;
}
