/* The two halves of `doctor`'s checks. */
#pragma once

#include "cli/commands/doctor/sheet.h"
#include "config/settings.h"
#include "target/target.h"

/* The job, its controllers and its counters. False if nothing can be measured. */
bool doctor_check_job(struct sheet *sheet, const struct target_request *request);

/* The settings, the spool, the database and this installation. */
void doctor_check_setup(struct sheet *sheet, const struct settings *settings);
