/* Pictures of one line: a gauge, and box plots on a shared axis. */
#include "render/plot.h"

#include <string.h>

#include "render/rows.h"

/* Past this ratio of highest to lowest, a linear axis squeezes the small groups into one cell. */
static const double LOGARITHMIC_RATIO = 16;

static void put(struct plot *plot, const struct terminal *terminal, const char *utf8,
                const char *ascii)
{
    text_append(plot->text, sizeof plot->text, "%s", terminal->is_utf8 ? utf8 : ascii);
}

struct plot plot_gauge(const struct terminal *terminal, double share, size_t width)
{
    struct plot plot = {""};
    if (isnan(share))
        return plot;
    double filled = share > 0 ? fmax(round(share * (double)width), 1) : 0;
    for (size_t i = 0; i < width; i++) {
        if ((double)i < filled)
            put(&plot, terminal, "█", "#");
        else
            put(&plot, terminal, "░", ".");
    }
    return plot;
}

/* The nearest round value at or above `value`, or at or below it. */
static double round_value(enum cell_type type, double value, bool upward)
{
    static const double times_ms[] = {1,   10,  100,  1e3,  2e3,  5e3,   1e4,   3e4,   6e4,  12e4,
                                      3e5, 6e5, 18e5, 36e5, 72e5, 144e5, 288e5, 432e5, 864e5};
    double day_ms = times_ms[ARRAY_LENGTH(times_ms) - 1];
    if (type == CELL_DURATION_MS && value < day_ms) {
        size_t i = 0;
        while (times_ms[i] < value)
            i++;
        return times_ms[upward || times_ms[i] == value || i == 0 ? i : i - 1];
    }
    double unit = type == CELL_DURATION_MS ? day_ms : 1;
    double power = log2(value / unit);
    return unit * exp2(upward ? ceil(power) : floor(power));
}

struct plot_axis plot_axis_for(enum cell_type type, int64_t lowest, int64_t highest, size_t width)
{
    struct plot_axis axis = {type, MIN(width, PLOT_MAX_WIDTH)};
    axis.high = round_value(type, fmax((double)highest, 1), true);
    /* One job that died at once must not stretch the axis over nine orders of magnitude. */
    double low = fmax(fmax((double)lowest, axis.high / 0x1p16), 1);
    axis.is_logarithmic = (double)highest > low * LOGARITHMIC_RATIO;
    axis.low = axis.is_logarithmic ? round_value(type, low, false) : 0;
    return axis;
}

static size_t place_of(const struct plot_axis *axis, double value)
{
    double share = axis->is_logarithmic
                       ? log(fmax(value, axis->low) / axis->low) / log(axis->high / axis->low)
                       : value / axis->high;
    return (size_t)lround(fmin(fmax(share, 0), 1) * (double)(axis->width - 1));
}

static struct label label_of(const struct plot_axis *axis, double value)
{
    return format_cell(axis->type, (union cell){.integer = (int64_t)fmin(value, 0x1p62)});
}

struct plot plot_axis_labels(const struct plot_axis *axis)
{
    double middle = axis->is_logarithmic
                        ? round_value(axis->type, sqrt(axis->low * axis->high), false)
                        : axis->high / 2;
    struct label left = label_of(axis, axis->low);
    struct label centre = label_of(axis, middle);
    struct label right = label_of(axis, axis->high);
    int centre_end = (int)(place_of(axis, middle) + (strlen(centre.text) + 1) / 2);
    int used = (int)strlen(left.text);
    struct plot plot;
    TEXT_COPY(plot.text, left.text);
    if (centre_end > used + (int)strlen(centre.text) + 1 &&
        centre_end + 1 < (int)axis->width - (int)strlen(right.text)) {
        text_append(plot.text, sizeof plot.text, "%*s", centre_end - used, centre.text);
        used = centre_end;
    }
    text_append(plot.text, sizeof plot.text, " %*s", MAX((int)axis->width - used - 1, 0),
                right.text);
    return plot;
}

struct plot plot_box(const struct terminal *terminal, const struct plot_axis *axis,
                     const struct box *box)
{
    struct plot plot = {""};
    if (!is_known(box->p50))
        return plot;
    size_t first = place_of(axis, (double)box->lowest);
    size_t last = place_of(axis, (double)box->highest);
    for (size_t i = 0; i <= last; i++) {
        if (i < first)
            put(&plot, terminal, " ", " ");
        else if (i == place_of(axis, (double)box->p50))
            put(&plot, terminal, "█", "#");
        else if (i >= place_of(axis, (double)box->p25) && i <= place_of(axis, (double)box->p75))
            put(&plot, terminal, "▒", "=");
        else if (i == first || i == last)
            put(&plot, terminal, i == first ? "├" : "┤", "|");
        else
            put(&plot, terminal, "─", "-");
    }
    return plot;
}

const char *plot_box_legend(const struct terminal *terminal)
{
    return terminal->is_utf8 ? "█ median, ▒ middle half, ├─┤ all runs"
                             : "# median, = middle half, |-| all runs";
}
