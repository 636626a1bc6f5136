/* Whether a job's summary is still to be printed, so that it is printed once, whoever does it. */
#pragma once

#include <stdbool.h>

/* For `start --summary`. Returns 0 or a negative errno. */
int summary_mark_due(const char *dir);

bool summary_is_due(const char *dir);

/* True for the first caller only; or for each, if the folder cannot be written. */
bool summary_take_turn(const char *dir);
