/* Explains a job. Findings are worked out when they are shown, from the evidence that was kept. */
#pragma once

#include "model/finding.h"
#include "model/job_column.h"
#include "model/series.h"

/* A healthy job has none. `series` may be NULL or empty, which leaves out those that need it. */
void findings_of_job(const struct job *job, const struct series *series,
                     const struct finding_settings *settings, struct findings *findings);
