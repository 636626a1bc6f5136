/* The checks of `doctor`. */
#pragma once

#include "cli/commands/doctor/sheet.h"
#include "config/settings.h"
#include "monitor/request.h"

/* The job, its controllers and its counters. False if nothing can be measured. */
bool doctor_check_job(struct sheet *sheet, const struct monitor_request *request);

/* Its GPUs, and the node's energy meters. */
void doctor_check_devices(struct sheet *sheet, const struct monitor_request *request,
                          const struct target *target);

/* The settings, the spool, the database and this installation. */
void doctor_check_setup(struct sheet *sheet, const struct settings *settings);
