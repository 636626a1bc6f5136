/* This machine's name. */
#pragma once

#include <unistd.h>

/* "" if it has none that fits. */
static inline void host_name(char *name, size_t size)
{
    name[size - 1] = '\0';
    if (gethostname(name, size - 1) < 0)
        name[0] = '\0';
}
