/* The options that choose jobs, shared by the commands that read them. */
#pragma once

#include "cli/command.h"
#include "model/job_filter.h"

extern const struct option_spec filter_options[];

/* Returns 0, or EXIT_USAGE after saying what is wrong. The filter points into `invocation`. */
int filter_from_options(const struct invocation *invocation, struct job_filter *filter);
