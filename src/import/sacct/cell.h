/* Readers for the kinds of cell in sacct's output. */
#pragma once

#include "import/sacct/row.h"
#include "import/table/kinds.h"

/* A cell's `row` is a struct sacct_row. */
extern const struct cell_kind sacct_id_kind, sacct_raw_id_kind, sacct_name_kind, sacct_state_kind,
    sacct_exit_kind, sacct_instant_kind, sacct_seconds_kind, sacct_minutes_kind, sacct_size_kind,
    sacct_request_kind, sacct_granted_kind, sacct_asked_kind, sacct_usage_kind, sacct_energy_kind;

/* The enum sacct_state of all the states whose names begin so, if they agree; else UNKNOWN. */
int64_t sacct_state_starting(struct span start);
