/* Slurm's lists of nodes, such as n[01-04,09],gpu7. */
#pragma once

#include "base/number.h"

/* Gives the first node's name and returns the count. For what is no list: "" and UNKNOWN. */
int64_t sacct_read_nodes(struct span list, char *first, size_t size);
