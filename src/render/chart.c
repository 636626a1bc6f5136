/* A metric over a job's life, as an area chart in the terminal. */
#include "render/chart.h"

#include <string.h>

#include "render/rows.h"

enum {
    LABEL_WIDTH = CHART_MARGIN - 2,
    EIGHTHS = 8,
};

/* A limit this many times the peak is left off the chart, as it would flatten the curve. */
static const double FAR_MEMORY_RATIO = 4;
static const double FAR_CPU_RATIO = 16;
/* Polls and the kernel's accounting are not in step, so a rate can seem to pass its limit. */
static const double RATE_NOISE = 1.1;

struct canvas {
    const struct terminal *terminal;
    const struct chart *chart;
    double values[CHART_MAX_WIDTH];
    bool is_gap[CHART_MAX_WIDTH]; /* for a slot without a value: a monitor missed it */
    size_t width;
    double top;
    FILE *out;
};

static int64_t series_end_ms(const struct series *series)
{
    return series->count ? series->points[series->count - 1].offset_ms : 0;
}

/* Other nodes' points cut a gap into pieces. Of their levels only the peaks are drawn. */
static bool is_inside_gap(const struct series *series, size_t index, enum metric metric)
{
    return series_is_gap(series, index) && series_is_gap(series, index + 1) &&
           sample_get(&series->points[index].sample, metric) <=
               sample_get(&series->points[index + 1].sample, metric);
}

double chart_value(const struct series *series, enum metric metric, double from_ms, double to_ms)
{
    bool is_level = metrics[metric].fold == FOLD_PEAK;
    double peak = NAN;
    double growth = 0;
    double covered_ms = 0;
    double before_ms = is_level ? NAN : 0; /* a total counts from the job's start */
    double before = 0;
    for (size_t i = 0; i < series->count && !(before_ms >= to_ms); i++) {
        const struct series_point *point = &series->points[i];
        if ((is_level && !sample_has_levels(&point->sample)) || series_is_gap(series, i))
            before_ms = NAN;
        if (!sample_has(&point->sample, metric) || is_inside_gap(series, i, metric))
            continue;
        double at_ms = (double)point->offset_ms;
        double value = (double)point->sample.values[metric];
        double overlap_ms =
            fmin(at_ms, to_ms) - fmax(isnan(before_ms) ? at_ms : before_ms, from_ms);
        if (overlap_ms > 0 || (at_ms <= to_ms && (at_ms > from_ms || from_ms == 0)))
            peak = fmax(peak, value);
        if (overlap_ms > 0) {
            growth += fmax(value - before, 0) * overlap_ms / (at_ms - before_ms);
            covered_ms += overlap_ms;
        }
        before_ms = at_ms;
        before = value;
    }
    if (is_level)
        return peak;
    double unit = metrics[metric].series.type == CELL_DURATION_MS ? 1000 : 1;
    return covered_ms > 0 ? growth / unit / covered_ms : NAN;
}

void chart_resample(const struct series *series, enum metric metric, double values[], size_t count)
{
    double end_ms = (double)series_end_ms(series);
    for (size_t i = 0; i < count; i++)
        values[i] = chart_value(series, metric, end_ms * (double)i / (double)count,
                                end_ms * (double)(i + 1) / (double)count);
}

/* Returns whether there are any. */
static bool find_gaps(struct canvas *canvas, const struct series *series)
{
    double slots_per_ms = (double)canvas->width / (double)series_end_ms(series);
    bool has_gaps = false;
    for (size_t i = 1; i < series->count; i++) {
        if (!series_is_gap(series, i))
            continue;
        double end =
            fmin((double)series->points[i].offset_ms * slots_per_ms, (double)canvas->width);
        for (size_t slot = (size_t)((double)series->points[i - 1].offset_ms * slots_per_ms);
             (double)slot < end; slot++)
            has_gaps |= canvas->is_gap[slot] = isnan(canvas->values[slot]);
    }
    return has_gaps;
}

static const char *glyph(const struct canvas *canvas, const char *utf8, const char *ascii)
{
    return canvas->terminal->is_utf8 ? utf8 : ascii;
}

static bool is_rate(const struct chart *chart)
{
    return metrics[chart->metric].fold == FOLD_TOTAL;
}

static struct label value_label(const struct chart *chart, double value)
{
    if (is_rate(chart))
        return format_cell(CELL_REAL, (union cell){.real = fmin(value, 9999999)});
    return format_bytes((int64_t)fmin(value, 0x1p62));
}

static void print_margin(const struct canvas *canvas, double value)
{
    fprintf(canvas->out, "%*s %s", LABEL_WIDTH,
            isnan(value) ? "" : value_label(canvas->chart, value).text,
            isnan(value) ? glyph(canvas, "│", "|") : glyph(canvas, "┤", "+"));
}

static void print_limit_line(const struct canvas *canvas)
{
    const char *name = canvas->chart->limit_name;
    print_margin(canvas, canvas->chart->limit);
    fputs(terminal_style(canvas->terminal, STYLE_RED), canvas->out);
    for (size_t i = strlen(name) + 1; i < canvas->width; i++)
        fputs(glyph(canvas, "╌", "-"), canvas->out);
    fprintf(canvas->out, " %s%s\n", name, terminal_style(canvas->terminal, STYLE_RESET));
}

/* How much of the cell in `row`, counted from the bottom, lies under the curve. */
static size_t eighths_filled(const struct canvas *canvas, size_t slot, size_t row)
{
    double value = canvas->values[slot];
    if (isnan(value))
        return 0;
    double eighths = round(value / canvas->top * (double)(canvas->chart->height * EIGHTHS));
    /* Memory in use always shows, but an idle CPU must look idle. */
    if (value > 0 && !is_rate(canvas->chart))
        eighths = fmax(eighths, 1);
    return (size_t)fmin(fmax(eighths - (double)(row * EIGHTHS), 0), EIGHTHS);
}

/* A gap is marked along the bottom, or it would look like no use. */
static bool marks_gap(const struct canvas *canvas, size_t slot, size_t row)
{
    return row == 0 && canvas->is_gap[slot];
}

static void print_row(const struct canvas *canvas, size_t row, double label)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    size_t width = canvas->width;
    while (width && !eighths_filled(canvas, width - 1, row) && !marks_gap(canvas, width - 1, row))
        width--;
    print_margin(canvas, label);
    const char *style = is_rate(canvas->chart) ? STYLE_GREEN : STYLE_CYAN;
    fputs(terminal_style(canvas->terminal, style), canvas->out);
    for (size_t slot = 0; slot < width; slot++) {
        size_t filled = eighths_filled(canvas, slot, row);
        fputs(marks_gap(canvas, slot, row) ? "?" : glyph(canvas, blocks[filled], ascii[filled]),
              canvas->out);
    }
    fprintf(canvas->out, "%s\n", terminal_style(canvas->terminal, STYLE_RESET));
}

static void print_time_axis(const struct canvas *canvas, int64_t end_ms)
{
    size_t middle = canvas->width / 2;
    fprintf(canvas->out, "%*s %s", LABEL_WIDTH, "0", glyph(canvas, "┼", "+"));
    for (size_t i = 0; i < canvas->width; i++) {
        bool is_tick = i == middle || i == canvas->width - 1;
        fputs(is_tick ? glyph(canvas, "┬", "+") : glyph(canvas, "─", "-"), canvas->out);
    }
    struct label half = format_duration(end_ms / 2);
    if (canvas->width < 24)
        half.text[0] = '\0';
    int half_end = (int)(middle + (strlen(half.text) + 1) / 2);
    fprintf(canvas->out, "\n%*s%*s%*s\n", CHART_MARGIN, "0", half_end, half.text,
            (int)canvas->width - half_end, format_duration(end_ms).text);
}

/* Sets the scale, and says whether the limit is at its top. */
static bool choose_top(struct canvas *canvas, double peak)
{
    double limit = canvas->chart->limit;
    bool of_rate = is_rate(canvas->chart);
    canvas->top = fmax(of_rate ? ceil(peak - (RATE_NOISE - 1)) : peak, 1);
    bool reaches = peak <= limit * (of_rate ? RATE_NOISE : 1);
    if (!reaches || !(limit > 0) ||
        limit > canvas->top * (of_rate ? FAR_CPU_RATIO : FAR_MEMORY_RATIO))
        return false;
    canvas->top = limit;
    return true;
}

size_t chart_width(const struct terminal *terminal)
{
    return MIN(terminal->width - CHART_MARGIN, CHART_MAX_WIDTH);
}

bool chart_print(const struct terminal *terminal, const struct chart *chart,
                 const struct series *series, FILE *out)
{
    struct canvas canvas = {terminal, chart, .out = out};
    canvas.width = chart_width(terminal);
    chart_resample(series, chart->metric, canvas.values, canvas.width);
    double peak = NAN;
    for (size_t i = 0; i < canvas.width; i++)
        peak = fmax(peak, canvas.values[i]);
    if (series->count < 2 || series_end_ms(series) <= 0 || isnan(peak))
        return false;

    bool limit_is_top = choose_top(&canvas, peak);
    fprintf(out, "\n%s%s%s", terminal_style(terminal, STYLE_BOLD), chart->title,
            terminal_style(terminal, STYLE_RESET));
    if (!limit_is_top && chart->limit > 0)
        fprintf(out, " (%s: %s, %s)", chart->limit_name, value_label(chart, chart->limit).text,
                chart->limit > peak ? "above the chart" : "exceeded");
    fputs(find_gaps(&canvas, series) ? " (?: no samples)\n" : "\n", out);
    if (limit_is_top)
        print_limit_line(&canvas);
    for (size_t row = chart->height; row-- > 0;) {
        /* A label gives the value at the top of its row. */
        double label = row + 1 == chart->height && !limit_is_top ? canvas.top : NAN;
        print_row(&canvas, row, (row + 1) * 2 == chart->height ? canvas.top / 2 : label);
    }
    print_time_axis(&canvas, series_end_ms(series));
    return true;
}
