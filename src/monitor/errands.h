/* Does what the job's own commands ask through the monitor's inbox. */
#pragma once

#include "monitor/recorder.h"

/* Call it again when the watched process changes. Without an inbox, the monitor does all else. */
void errands_listen(struct inbox *inbox, const struct plan *plan);

/* Begins a phase. Unless the mark is late, the latest poll must have been for it. */
void errands_begin_phase(struct recorder *recorder, const struct inbox_message *mark, bool is_late);

/* `is_below`: the `run` descends from the watched process. */
void errands_add_run(struct recorder *recorder, const struct inbox_message *run, bool is_below,
                     int64_t now_ms);
