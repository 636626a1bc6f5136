/* A `run` inside a job is one of that job's steps. */
#pragma once

#include "monitor/request.h"

/* Leaves the run's figures in the inbox of each monitor around it, if there is any. Never waits. */
void run_report_step(const struct monitor_request *request, const struct job *job,
                     int64_t ended_ms);
