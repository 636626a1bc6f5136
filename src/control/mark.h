/* Asks a job's monitor for a sample, with which a phase begins. */
#pragma once

#include "control/stop.h"

/*
 * Returns once the sample is taken, or at the request's deadline. The request's exit status is not
 * used. `name` is not empty.
 */
int mark_phase(const struct stop_request *request, const char *name, struct error *error);
