/* Draws a lane of marks as ├name───┤, each over the columns of the chart that it covers. */
#include "render/lanes.h"

#include "render/chart.h"

struct lane {
    const struct terminal *terminal;
    /* The mark that covers most of each column, and how many milliseconds of it. */
    const struct mark *owners[CHART_MAX_WIDTH];
    double covered_ms[CHART_MAX_WIDTH];
    size_t width;
    FILE *out;
};

static void place_mark(struct lane *lane, const struct mark *mark, double column_ms)
{
    for (size_t i = 0; i < lane->width; i++) {
        double overlap_ms = fmin((double)mark->to_ms, column_ms * (double)(i + 1)) -
                            fmax((double)mark->from_ms, column_ms * (double)i);
        if (overlap_ms > lane->covered_ms[i]) {
            lane->covered_ms[i] = overlap_ms;
            lane->owners[i] = mark;
        }
    }
}

static void put(const struct lane *lane, const char *utf8, const char *ascii)
{
    fputs(lane->terminal->is_utf8 ? utf8 : ascii, lane->out);
}

/* The name comes before the closing end, where there is no room for both. */
static void print_mark(const struct lane *lane, const char *name, size_t width)
{
    char escaped[4 * JOB_TEXT_SIZE];
    struct span text =
        span_of(terminal_escape(lane->terminal, escaped, sizeof escaped, span_of(name)));
    size_t room = width - 1;
    bool is_cut = terminal_text_width(text) > room;
    if (is_cut)
        text = terminal_text_head(text, room > 1 ? room - 1 : 0);
    put(lane, room ? "├" : "│", room ? "[" : "|");
    fprintf(lane->out, "%.*s", (int)text.length, text.start);
    room -= terminal_text_width(text);
    if (is_cut && text.length) {
        put(lane, "…", "~");
        room--;
    }
    for (; room > 0; room--)
        put(lane, room > 1 ? "─" : "┤", room > 1 ? "-" : "]");
}

static void print_lane(const struct lane *lane, const char *label)
{
    size_t width = lane->width;
    while (width && !lane->owners[width - 1])
        width--;
    if (!width)
        return;
    fprintf(lane->out, "%*s  ", CHART_MARGIN - 2, label);
    for (size_t from = 0, to = 0; from < width; from = to) {
        while (to < width && lane->owners[to] == lane->owners[from])
            to++;
        if (lane->owners[from])
            print_mark(lane, lane->owners[from]->name, to - from);
        else
            fprintf(lane->out, "%*s", (int)(to - from), "");
    }
    fputc('\n', lane->out);
}

void lanes_print(const struct terminal *terminal, const char *label, const struct marks *marks,
                 const struct series *series, FILE *out)
{
    for (size_t number = 0; number < marks->lanes; number++) {
        struct lane lane = {terminal, .width = chart_width(terminal), .out = out};
        double column_ms = (double)series->points[series->count - 1].offset_ms / (double)lane.width;
        for (size_t i = 0; i < marks->count; i++) {
            if (marks->items[i].lane == number)
                place_mark(&lane, &marks->items[i], column_ms);
        }
        print_lane(&lane, number ? "" : label);
    }
    if (marks->left_out)
        fprintf(out, "%*sand %zu not drawn\n", CHART_MARGIN, "", marks->left_out);
}
