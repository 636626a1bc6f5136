/* The lines that `run` prints when its command has ended. */
#pragma once

#include "model/finding.h"
#include "run/run.h"

/* On stderr, in one write. Unknown figures are left out. */
void run_summary_print(const struct run_result *result, const struct finding_settings *settings);
