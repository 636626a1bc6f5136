/* Student's t distribution, by the finite series that whole degrees of freedom allow. */
#include "analysis/compare/student_t.h"

#include <math.h>
#include <stdbool.h>

double student_t_p_value(double t, size_t degrees_of_freedom)
{
    /* Past this the distribution hardly changes, and stopping errs toward "no change". */
    degrees_of_freedom = degrees_of_freedom < 2000 ? degrees_of_freedom : 2000;
    bool is_odd = degrees_of_freedom % 2;
    double angle = atan(fabs(t) / sqrt((double)degrees_of_freedom));
    double cosine = cos(angle);
    double term = is_odd ? cosine : 1;
    double sum = 0;
    for (size_t power = is_odd; power + 2 <= degrees_of_freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double within = is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return fmax(1 - within, 0);
}
