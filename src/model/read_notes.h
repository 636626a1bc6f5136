/* What a reader of jobmon's own formats passed over. Neither is an error. */
#pragma once

#include <stdbool.h>

struct read_notes {
    bool is_cut_off;  /* something is missing at the end, as in a copy that is under way */
    bool has_unknown; /* a later jobmon wrote a name or a value that this one skipped */
};
