/* Numbers names in the order in which they first come. tsearch() does the work. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* Zeroed, it is empty. */
struct name_index {
    void *tree;
    size_t count;
};

/* A name may hold any bytes. A new one gets the number `count`. Returns it, or -ENOMEM. */
ssize_t name_index_number(struct name_index *index, struct span name);

void name_index_free(struct name_index *index);
