/* Student's t distribution. */
#pragma once

#include <stddef.h>

/* The chance of a statistic at least this far from 0, on either side. `freedom` is 1 or more. */
double student_t_chance(double t, size_t freedom);
