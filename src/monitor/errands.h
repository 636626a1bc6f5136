/* Does what the job's own commands ask through the monitor's inbox. */
#pragma once

#include "monitor/monitor.h"

/* Call it again when the watched process changes. Without an inbox, the monitor does all else. */
void errands_listen(struct inbox *inbox, const struct plan *plan);

/* Begins a phase. Unless the mark is late, the latest poll must have been for it. */
void errands_begin_phase(struct recorder *recorder, const struct inbox_message *mark, bool is_late);

/* Serves all callers that are waiting. */
void errands_serve(struct monitor *monitor);
