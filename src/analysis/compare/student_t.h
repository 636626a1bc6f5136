/* Student's t distribution. */
#pragma once

#include <stddef.h>

/* The two-sided p-value of `t`, with 1 or more degrees of freedom. */
double student_t_p_value(double t, size_t degrees_of_freedom);
