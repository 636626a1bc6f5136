/* Slurm's lists of nodes, such as login,n[01-04,09],rack[1-2]-gpu[1-4]. */
#pragma once

#include "base/text.h"

bool hostlist_has(struct span list, struct span host);
