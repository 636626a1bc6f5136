/* A metric over a job's life, as an area chart in the terminal. */
#pragma once

#include "model/series.h"
#include "render/terminal.h"

enum {
    CHART_MAX_WIDTH = 110,
    CHART_MARGIN = 10, /* "1023 MiB", a space and the axis */
};

struct chart {
    const char *title;
    enum metric metric; /* a level in bytes, or a total, drawn as CPUs, GPUs or watts in use */
    double limit;       /* in the same unit; NAN for none */
    const char *limit_name;
    size_t height;
};

/*
 * A level's peak in a span of time, or a total's mean growth a millisecond, in the unit of its
 * column; of energy, in watts. NAN without data.
 */
double chart_value(const struct series *series, enum metric metric, double from_ms, double to_ms);

/* The same for each of `count` equal slots of the series' time. */
void chart_resample(const struct series *series, enum metric metric, double values[], size_t count);

/* The columns right of the margin. */
size_t chart_width(const struct terminal *terminal);

/* Prints a blank line and the chart. Returns false, and prints nothing, without data to draw. */
bool chart_print(const struct terminal *terminal, const struct chart *chart,
                 const struct series *series, FILE *out);
