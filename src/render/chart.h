/* A metric over a job's life, as an area chart in the terminal. */
#pragma once

#include "model/series.h"
#include "render/terminal.h"

enum {
    CHART_MAX_WIDTH = 110
};

struct chart {
    const char *title;
    enum metric metric; /* a level in bytes, or METRIC_CPU, which is drawn as CPUs in use */
    double limit;       /* in bytes or CPUs; NAN for none */
    const char *limit_name;
    size_t height;
};

/*
 * Divides the series' time into `count` equal slots. A level gives each slot's peak, and a total
 * its mean growth a millisecond, in the unit of its column. A slot without data is NAN.
 */
void chart_resample(const struct series *series, enum metric metric, double values[], size_t count);

/* Prints a blank line and the chart. Returns false, and prints nothing, without data to draw. */
bool chart_print(const struct terminal *terminal, const struct chart *chart,
                 const struct series *series, FILE *out);
