/* The summary of a job that ended without `stop`. It is added to the file that was its stderr. */
#pragma once

#include "base/text.h"
#include "model/finding.h"

/*
 * What late_summary_main() will need, for the stderr of process `pid`. The caller frees its start,
 * which is NULL unless that is a regular file.
 */
struct span late_summary_order(pid_t pid, const struct finding_settings *settings);

/* The main() of the process that the monitor becomes. It says nothing of failures. */
int late_summary_main(int argc, char **argv);
