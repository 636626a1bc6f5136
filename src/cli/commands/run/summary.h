/* The lines that `run` prints when its command has ended. */
#pragma once

#include "control/launch.h"
#include "model/finding.h"
#include "run/child.h"

/* On stderr, in one write. Unknown figures are left out. */
void run_summary_print(const struct monitor_summary *summary, const struct run_result *result,
                       const struct finding_settings *settings);
