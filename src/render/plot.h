/* Pictures of one line: a gauge, and box plots on a shared axis. */
#pragma once

#include "model/table.h"
#include "render/terminal.h"

enum {
    PLOT_MAX_WIDTH = 64
};

struct plot {
    char text[PLOT_MAX_WIDTH * 3 + 1];
};

/* A bar that is `share` full. It is empty only at 0, and blank for NAN. */
struct plot plot_gauge(const struct terminal *terminal, double share, size_t width);

struct box {
    int64_t lowest, p25, p50, p75, highest;
};

struct plot_axis {
    enum cell_type type; /* bytes or a duration */
    size_t width;
    double low, high;
    bool is_logarithmic;
};

/* An axis with round ends for values from `lowest` to `highest`. */
struct plot_axis plot_axis_for(enum cell_type type, int64_t lowest, int64_t highest, size_t width);
/* Its labels: the ends, and the middle if there is room. */
struct plot plot_axis_labels(const struct plot_axis *axis);

/* Blank if the median is unknown. */
struct plot plot_box(const struct terminal *terminal, const struct plot_axis *axis,
                     const struct box *box);
/* A box with its parts named, for a legend. */
const char *plot_box_legend(const struct terminal *terminal);
