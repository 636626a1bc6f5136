/* Draws a lane of marks as ├name───┤, each over the columns of the chart that it covers. */
#include "render/lanes.h"

#include <string.h>

#include "render/chart.h"

/* The narrowest mark that can say what it is: ├abc… */
enum {
    LEGIBLE_WIDTH = 5
};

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

/*
 * The name comes before the closing end, where there is no room for both. A long one runs on into
 * the `spare` columns that follow. Returns how many of those it took.
 */
static size_t print_mark(const struct lane *lane, const char *name, size_t width, size_t spare)
{
    char escaped[4 * JOB_TEXT_SIZE];
    struct span text =
        span_of(terminal_escape(lane->terminal, escaped, sizeof escaped, span_of(name)));
    size_t taken = MIN(MAX(terminal_text_width(text) + 1, width) - width, spare);
    size_t room = width + taken - 1;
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
    return taken;
}

static size_t blanks_from(const struct lane *lane, size_t column)
{
    size_t end = column;
    while (end < lane->width && !lane->owners[end])
        end++;
    return end - column;
}

/* From the right, so that the room of one that goes can be used by the one before it. */
static void drop_illegible(struct lane *lane)
{
    for (size_t to = lane->width, from = to; to > 0; to = from) {
        const struct mark *mark = lane->owners[to - 1];
        while (from > 0 && lane->owners[from - 1] == mark)
            from--;
        size_t room = to - from + blanks_from(lane, to);
        if (!mark || room >= LEGIBLE_WIDTH || room > strlen(mark->name))
            continue;
        for (size_t i = from; i < to; i++)
            lane->owners[i] = NULL;
    }
}

/* Neighbours of one name become one, where the gap between them could hold no other name. */
static void join_namesakes(struct lane *lane)
{
    for (size_t last = 0; last < lane->width; last++) {
        const struct mark *mark = lane->owners[last];
        size_t next = last + 1 + blanks_from(lane, last + 1);
        if (!mark || next == lane->width || next - last > LEGIBLE_WIDTH ||
            strcmp(lane->owners[next]->name, mark->name) != 0)
            continue;
        for (size_t i = last + 1; i <= next; i++)
            lane->owners[i] = mark;
    }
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
            to += print_mark(lane, lane->owners[from]->name, to - from, blanks_from(lane, to));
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
        if (marks->are_dispensable) {
            drop_illegible(&lane);
            join_namesakes(&lane);
        }
        print_lane(&lane, number ? "" : label);
    }
    if (marks->left_out)
        fprintf(out, "%*sand %zu not drawn\n", CHART_MARGIN, "", marks->left_out);
}
