/* Whom to watch once the watched process has ended and the job has not. */
#pragma once

#include "monitor/monitor.h"

/* Goes on to another task of the step. False if there is none. */
bool successor_watch_next_task(struct monitor *monitor);

/* Goes past each process that has ended and was only a wrapper. False if there was none. */
bool successor_watch_outer_job(struct monitor *monitor);
