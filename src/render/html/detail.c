/* Packs findings as patterns and figures, and series as steps. */
#include "render/html/detail.h"

#include <string.h>

/* The pattern's own # and | are packed as figures, so that text may hold them. */
#define FIGURE_STARTS "0123456789#|"
enum {
    TITLE_MAX_BYTES = 64
};

struct packing {
    char *pattern_end, *figures_end;
};

static void pack_field(struct packing *packing, const char *text)
{
    *packing->pattern_end++ = '|';
    while (*text) {
        size_t words = strcspn(text, FIGURE_STARTS);
        packing->pattern_end = mempcpy(packing->pattern_end, text, words);
        text += words;
        if (!*text)
            break;
        size_t figure = strspn(text, FIGURE_STARTS ".");
        *packing->pattern_end++ = '#';
        packing->figures_end = stpcpy(mempcpy(packing->figures_end, text, figure), " ");
        text += figure;
    }
}

void html_pack_findings(const struct findings *findings, struct packed_findings *packed)
{
    struct packing packing = {packed->pattern, packed->figures};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        char title[TITLE_MAX_BYTES];
        TEXT_COPY(title, finding->title);
        packing.pattern_end = stpcpy(packing.pattern_end, i ? "|" : "");
        packing.pattern_end = stpcpy(packing.pattern_end, finding->is_failure ? "!" : "-");
        pack_field(&packing, finding->kind);
        pack_field(&packing, title);
        pack_field(&packing, finding->evidence);
        pack_field(&packing, finding->remedy);
    }
    *packing.pattern_end = *packing.figures_end = '\0';
}

enum {
    OFFSETS = -1
};

static const struct channel {
    int metric; /* or OFFSETS */
    int64_t unit;
} channels[] = {
    {OFFSETS, 1},           {METRIC_RSS, KIB},       {METRIC_CPU, 1},
    {METRIC_CACHE, KIB},    {METRIC_SWAP, KIB},      {METRIC_IO_READ, KIB},
    {METRIC_IO_WRITE, KIB}, {METRIC_GPU_BUSY, 1},    {METRIC_GPU_MEMORY, MIB},
    {METRIC_GPU_ENERGY, 1}, {METRIC_NODE_ENERGY, 1},
};

/* Rounded up, so that a peak is never drawn too low. */
static int64_t level_of(const struct channel *channel, const struct series_point *point)
{
    int64_t value = point->offset_ms;
    if (channel->metric != OFFSETS) {
        enum metric metric = (enum metric)channel->metric;
        value = metric_column_value(metric, sample_get(&point->sample, metric));
    }
    return value < 0 ? UNKNOWN : value / channel->unit + (value % channel->unit > 0);
}

static void append_channel(struct html_json *json, const struct channel *channel,
                           const struct series *series)
{
    bool is_offsets = channel->metric == OFFSETS;
    html_json_raw(json, is_offsets ? "" : ",");
    html_json_text(json, is_offsets ? "offset_ms" : metrics[channel->metric].series.name);
    html_json_raw(json, ":{\"unit\":");
    html_json_integer(json, channel->unit);
    html_json_raw(json, ",\"steps\":[");
    int64_t previous = 0;
    for (size_t i = 0; i < series->count; i++) {
        int64_t level = level_of(channel, &series->points[i]);
        html_json_raw(json, i ? "," : "");
        html_json_integer(json, is_known(level) ? level - previous : UNKNOWN);
        previous = is_known(level) ? level : previous;
    }
    html_json_raw(json, "]}");
}

/* A channel that is 1 at each point whose span is a gap. A series without any has none. */
static void append_gaps(struct html_json *json, const struct series *series)
{
    size_t first = 0;
    while (first < series->count && !series_is_gap(series, first))
        first++;
    if (first == series->count)
        return;
    html_json_raw(json, ",\"is_gap\":{\"unit\":1,\"steps\":[0");
    for (size_t i = 1; i < series->count; i++) {
        static const char *const steps[] = {",-1", ",0", ",1"};
        html_json_raw(json, steps[1 + series_is_gap(series, i) - series_is_gap(series, i - 1)]);
    }
    html_json_raw(json, "]}");
}

void html_json_series(struct html_json *json, const struct series *series)
{
    struct sample all = {0};
    for (size_t i = 0; i < series->count; i++)
        sample_raise(&all, &series->points[i].sample);
    html_json_raw(json, "{");
    for (size_t i = 0; i < ARRAY_LENGTH(channels); i++) {
        if (channels[i].metric == OFFSETS || sample_has(&all, (enum metric)channels[i].metric))
            append_channel(json, &channels[i], series);
    }
    append_gaps(json, series);
    html_json_raw(json, "}");
}
