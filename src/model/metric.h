/* What can be measured, where each kernel keeps it, and one reading of it all. */
#pragma once

#include "base/bitset.h"
#include "model/table.h"

enum controller {
    CONTROLLER_MEMORY,
    CONTROLLER_CPUACCT, /* CPU time. On v2 every cgroup has it. */
    CONTROLLER_CPU,     /* quota and throttling */
    CONTROLLER_CPUSET,
    CONTROLLER_IO,
    CONTROLLER_PIDS,
    CONTROLLER_HUGETLB,
    CONTROLLER_FREEZER,
    CONTROLLER_PRESSURE, /* not a controller to the kernel: any v2 cgroup, also on a hybrid host */
    CONTROLLER_COUNT,
};

enum metric {
#define METRIC(id, ...) METRIC_##id,
#include "model/each_column.h"
    METRIC_RECORDED_COUNT,
    METRIC_LAST_RECORDED = METRIC_RECORDED_COUNT - 1,
#define EVIDENCE(id, ...) METRIC_##id,
#include "model/evidence.def"
#undef EVIDENCE
    METRIC_COUNT,
};

enum {
    METRIC_NAME_MAX_BYTES = 47
};

enum metric_fold {
    FOLD_PEAK,  /* a level: the highest counts */
    FOLD_TOTAL, /* a counter: its growth counts */
    FOLD_WAIT = FOLD_TOTAL,
    FOLD_WHOLE = FOLD_TOTAL,
};

enum counter_layout {
    LAYOUT_NUMBER,    /* the file is one number */
    LAYOUT_KEYED,     /* lines of "KEY NUMBER" */
    LAYOUT_NESTED,    /* lines of "SUBJECT ... KEY=NUMBER" or "SUBJECT KEY NUMBER" */
    LAYOUT_BY_DEVICE, /* the same, with a block device for each subject: their total */
};

enum counter_unit {
    COUNTER_AS_IS,
    COUNTER_NANOSECONDS,
    COUNTER_TICKS,
};

struct metric_source {
    enum controller controller;
    char file[48]; /* empty where this version has no such counter */
    enum counter_layout layout;
    char key[32];
    char plus[32], minus[32]; /* further keys, which old kernels may lack */
    char subject[8];          /* LAYOUT_NESTED: only this line */
    char plus_file[48];       /* LAYOUT_NUMBER: a second file to add, if it exists */
    enum counter_unit unit;
};

/* It holds no pointers, so that all monitors share one copy of the table. */
struct metric_reading {
    bool every_poll; /* else it is read now and then, to keep polls cheap */
    struct metric_source v1, v2;
};

struct metric_row {
    /* Names the metric in files and in a series' output. Samples hold times in microseconds, and
     * energy in millijoules. */
    struct column series;
    enum metric_fold fold;
};

extern const struct metric_row metrics[METRIC_COUNT];
extern const struct metric_reading metric_readings[METRIC_COUNT];

/* The metric whose series name this is, or -1. */
int metric_find(struct span name);

/* A sample's value in the unit of the metric's columns: milliseconds, or joules. */
int64_t metric_column_value(enum metric metric, int64_t value);

/* Zeroed, it is empty. */
struct metric_set {
    uint64_t words[BITSET_WORDS(METRIC_COUNT)];
};

#define FOR_EACH_METRIC(metric, set)                                                               \
    for (enum metric(metric) = bitset_next((set).words, METRIC_COUNT, 0); (metric) < METRIC_COUNT; \
         (metric) = bitset_next((set).words, METRIC_COUNT, (metric) + 1))

static inline bool metric_set_has(const struct metric_set *set, enum metric metric)
{
    return bitset_has(set->words, metric);
}

static inline void metric_set_put(struct metric_set *set, enum metric metric, bool is_in)
{
    bitset_put(set->words, metric, is_in);
}

/* Zeroed, it knows nothing. */
struct sample {
    struct metric_set present;
    int64_t values[METRIC_COUNT];
};

static inline bool sample_has(const struct sample *sample, enum metric metric)
{
    return metric_set_has(&sample->present, metric);
}

static inline bool sample_is_empty(const struct sample *sample)
{
    return bitset_next(sample->present.words, METRIC_COUNT, 0) == METRIC_COUNT;
}

static inline int64_t sample_get(const struct sample *sample, enum metric metric)
{
    return sample_has(sample, metric) ? sample->values[metric] : UNKNOWN;
}

/* Setting UNKNOWN takes the metric out. */
static inline void sample_set(struct sample *sample, enum metric metric, int64_t value)
{
    sample->values[metric] = is_known(value) ? value : 0;
    metric_set_put(&sample->present, metric, is_known(value));
}

/* A point without any level marks a break in a series: no level reaches back across it. */
bool sample_has_levels(const struct sample *sample);

/* How far a metric moved from one sample to another, either way. 0 unless both have it. */
int64_t sample_distance(const struct sample *a, const struct sample *b, enum metric metric);

/* Keeps the higher value of each metric. For counters that is the later one. */
void sample_raise(struct sample *sample, const struct sample *other);
