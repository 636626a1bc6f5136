/* A tree of names, each with its number. */
#include "base/name_index.h"

#include <errno.h>
#include <search.h>
#include <string.h>

/* In the tree, the name's bytes follow it. */
struct named {
    struct span name;
    size_t number;
};

static int compare_names(const void *left, const void *right)
{
    struct span a = ((const struct named *)left)->name;
    struct span b = ((const struct named *)right)->name;
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return memcmp(a.start, b.start, a.length);
}

ssize_t name_index_number(struct name_index *index, struct span name)
{
    struct named **found = tfind(&(struct named){name}, &index->tree, compare_names);
    if (found)
        return (ssize_t)(*found)->number;
    struct named *entry = malloc(sizeof *entry + name.length);
    if (entry)
        *entry =
            (struct named){{memcpy(entry + 1, name.start, name.length), name.length}, index->count};
    if (!entry || !tsearch(entry, &index->tree, compare_names)) {
        free(entry);
        return -ENOMEM;
    }
    return (ssize_t)index->count++;
}

void name_index_free(struct name_index *index)
{
    tdestroy(index->tree, free);
    *index = (struct name_index){0};
}
