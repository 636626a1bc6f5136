/* Readers for the kinds of cell in sacct's output. */
#pragma once

#include "import/sacct/row.h"
#include "import/sacct/time.h"

struct sacct_cell {
    struct span text; /* not empty */
    int target;       /* the sacct_text or sacct_number that its column stands for */
    struct sacct_row *row;
    struct midnights *midnights;
};

struct sacct_kind {
    int (*read)(const struct sacct_cell *cell); /* 0, SACCT_ROUNDED or a negative errno */
    const char *expected;                       /* completes "... is not" */
    bool is_text;
};

extern const struct sacct_kind sacct_id_kind, sacct_raw_id_kind, sacct_text_kind, sacct_name_kind,
    sacct_state_kind, sacct_exit_kind, sacct_count_kind, sacct_instant_kind, sacct_duration_kind,
    sacct_seconds_kind, sacct_minutes_kind, sacct_size_kind, sacct_request_kind, sacct_granted_kind,
    sacct_asked_kind, sacct_usage_kind, sacct_energy_kind;

/* Whether this is one of sacct's, or a data tool's, words for "no value". */
bool sacct_is_null(struct span text);
