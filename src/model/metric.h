/* What can be measured, where each kernel keeps it, and one reading of it all. */
#pragma once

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

/* Files persist metrics by name, so this order is free to change. */
enum metric {
    METRIC_RSS,
    METRIC_CPU,
    METRIC_CACHE,
    METRIC_SWAP,
    METRIC_HUGETLB,
    METRIC_THP,
    METRIC_TASKS,
    METRIC_CPU_USER,
    METRIC_CPU_SYSTEM,
    METRIC_THROTTLED,
    METRIC_IO_READ,
    METRIC_IO_WRITE,
    METRIC_CPU_PRESSURE,
    METRIC_MEMORY_PRESSURE,
    METRIC_IO_PRESSURE,
    METRIC_MAJOR_FAULTS,
    METRIC_OOM_KILLS,
    /* The rest is evidence for the monitor, and is not recorded. */
    METRIC_RECORDED_COUNT,
    METRIC_CHARGED = METRIC_RECORDED_COUNT,
    METRIC_KERNEL_PEAK,
    METRIC_PAGE_FAULTS,
    METRIC_THP_FAULTS,
    METRIC_PAGES_CHARGED,
    METRIC_PAGES_RECLAIMED,
    METRIC_LIMIT_OOMS,
    METRIC_COUNT,
};

enum metric_fold {
    FOLD_PEAK,  /* a level: the highest counts */
    FOLD_TOTAL, /* a counter: its growth counts */
};

enum counter_layout {
    LAYOUT_NUMBER, /* the file is one number */
    LAYOUT_KEYED,  /* lines of "KEY NUMBER" */
    LAYOUT_NESTED, /* lines of "SUBJECT ... KEY=NUMBER" or "SUBJECT KEY NUMBER", summed */
};

enum counter_unit {
    COUNTER_AS_IS,
    COUNTER_NANOSECONDS,
    COUNTER_TICKS,
};

struct metric_source {
    enum controller controller;
    const char *file; /* NULL where this version has no such counter */
    enum counter_layout layout;
    const char *key;
    const char *plus, *minus; /* further keys, which old kernels may lack */
    const char *subject;      /* LAYOUT_NESTED: only this line */
    const char *plus_file;    /* LAYOUT_NUMBER: a second file to add, if it exists */
    enum counter_unit unit;
};

struct metric_row {
    /* Names the metric in files and in a series' output. Samples hold times in microseconds. */
    struct column series;
    struct column summary; /* its peak or total, as a job's column */
    enum metric_fold fold;
    bool every_poll; /* else it is read now and then, to keep polls cheap */
    struct metric_source v1, v2;
};

extern const struct metric_row metrics[METRIC_COUNT];

/* The metric whose series name this is, or -1. */
int metric_find(struct span name);

/* A sample's value in the unit of the metric's columns: microseconds become milliseconds. */
int64_t metric_column_value(enum metric metric, int64_t value);

/* Zeroed, it knows nothing. */
struct sample {
    uint32_t present;
    int64_t values[METRIC_COUNT];
};

_Static_assert(METRIC_COUNT <= 32, "a sample's presence mask is too narrow");

static inline bool sample_has(const struct sample *sample, enum metric metric)
{
    return sample->present >> metric & 1;
}

static inline int64_t sample_get(const struct sample *sample, enum metric metric)
{
    return sample_has(sample, metric) ? sample->values[metric] : UNKNOWN;
}

/* Setting UNKNOWN takes the metric out. */
static inline void sample_set(struct sample *sample, enum metric metric, int64_t value)
{
    sample->values[metric] = is_known(value) ? value : 0;
    sample->present = (sample->present & ~(1U << metric)) | (uint32_t)is_known(value) << metric;
}

/* How far a metric moved from one sample to another, either way. 0 unless both have it. */
int64_t sample_distance(const struct sample *a, const struct sample *b, enum metric metric);

/* Keeps the higher value of each metric. For counters that is the later one. */
void sample_raise(struct sample *sample, const struct sample *other);
