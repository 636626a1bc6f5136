/* The metrics of columns.def and evidence.def, expanded. */
#include "model/metric.h"

#define NUMBER(owner, name, ...)                                    \
    {                                                               \
        .controller = CONTROLLER_##owner, .file = name, __VA_ARGS__ \
    }
#define KEYED(owner, name, ...)                                                                    \
    {                                                                                              \
        .controller = CONTROLLER_##owner, .file = name, .layout = LAYOUT_KEYED, .key = __VA_ARGS__ \
    }
#define NESTED(owner, name, ...)                                                 \
    {                                                                            \
        .controller = CONTROLLER_##owner, .file = name, .layout = LAYOUT_NESTED, \
        .key = __VA_ARGS__                                                       \
    }
#define BY_DEVICE(name, ...) NUMBER(IO, name, .layout = LAYOUT_BY_DEVICE, .key = __VA_ARGS__)
#define PLAIN(owner, name) NUMBER(owner, name, .layout = LAYOUT_NUMBER)
#define MEMORY_STAT(...) KEYED(MEMORY, "memory.stat", __VA_ARGS__)

#define ROW(id, kind, type, name, header, help, ...) \
    [METRIC_##id] = {{#name, header, type, help}, FOLD_##kind},

const struct metric_row metrics[METRIC_COUNT] = {
#define METRIC(id, kind, type, column, header, help, traits, ...) ROW(id, kind, type, __VA_ARGS__)
#include "model/each_column.h"
#define EVIDENCE ROW
#include "model/evidence.def"
};

#undef ROW
#define ROW(id, kind, type, name, header, help, ...) [METRIC_##id] = {__VA_ARGS__},

const struct metric_reading metric_readings[METRIC_COUNT] = {
#define METRIC(id, kind, type, column, header, help, traits, ...) ROW(id, kind, type, __VA_ARGS__)
#include "model/each_column.h"
#define EVIDENCE ROW
#include "model/evidence.def"
};

#define METRIC(id, kind, type, column, header, help, traits, name, ...) \
    _Static_assert(sizeof #name - 1 <= METRIC_NAME_MAX_BYTES, "the name " #name " is too long");
#include "model/each_column.h"

int metric_find(struct span name)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        if (span_equals(name, metrics[metric].series.name))
            return metric;
    }
    return -1;
}

int64_t metric_column_value(enum metric metric, int64_t value)
{
    enum cell_type type = metrics[metric].series.type;
    bool is_finer = type == CELL_DURATION_MS || type == CELL_ENERGY_J;
    return is_finer && is_known(value) ? value / 1000 : value;
}

int64_t sample_distance(const struct sample *a, const struct sample *b, enum metric metric)
{
    if (!sample_has(a, metric) || !sample_has(b, metric))
        return 0;
    return llabs(a->values[metric] - b->values[metric]);
}

bool sample_has_levels(const struct sample *sample)
{
    FOR_EACH_METRIC (metric, sample->present) {
        if (metrics[metric].fold == FOLD_PEAK)
            return true;
    }
    return false;
}

void sample_raise(struct sample *sample, const struct sample *other)
{
    FOR_EACH_METRIC (metric, other->present)
        sample_set(sample, metric, MAX(sample_get(sample, metric), other->values[metric]));
}
