/* The summary of a job that `start` monitored, from its folder. */
#pragma once

#include "cli/summary.h"

/* A `source_id` that is not NULL names the monitor whose folder this must still be. */
int job_summary_format(const char *dir, const char *source_id,
                       const struct finding_settings *settings, char text[SUMMARY_TEXT_SIZE],
                       struct error *error);
