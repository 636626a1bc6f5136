/* A growing list of row ids, which can serve as a set. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

/* Zeroed, it is empty. */
struct id_list {
    int64_t *ids;
    size_t count, capacity;
};

#define AUTO_ID_LIST __attribute__((cleanup(id_list_free)))

static inline void id_list_free(struct id_list *list)
{
    free(list->ids);
    *list = (struct id_list){0};
}

static inline int id_list_append(struct id_list *list, int64_t id)
{
    if (ARRAY_RESERVE(list->ids, list->capacity, list->count + 1) < 0)
        return -ENOMEM;
    list->ids[list->count++] = id;
    return 0;
}

static inline int compare_ids_at(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static inline void id_list_sort(struct id_list *list)
{
    if (list->count)
        qsort(list->ids, list->count, sizeof *list->ids, compare_ids_at);
}

/* A set is a list that only id_set_add() has added to, which keeps it sorted. */
static inline size_t id_set_place(const struct id_list *set, int64_t id)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (set->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline bool id_set_has(const struct id_list *set, int64_t id)
{
    size_t place = id_set_place(set, id);
    return place < set->count && set->ids[place] == id;
}

static inline int id_set_add(struct id_list *set, int64_t id)
{
    if (id_set_has(set, id))
        return 0;
    size_t place = id_set_place(set, id);
    if (id_list_append(set, id) < 0)
        return -ENOMEM;
    memmove(set->ids + place + 1, set->ids + place, (set->count - 1 - place) * sizeof id);
    set->ids[place] = id;
    return 0;
}
