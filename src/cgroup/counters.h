/* Reads the metric table's counters through held descriptors. */
#pragma once

#include "base/error.h"
#include "cgroup/cgroup_set.h"
#include "cgroup/device_stack.h"
#include "cgroup/memory_parts.h"

enum {
    COUNTER_MAX_FILES = METRIC_COUNT + 4 /* most share a file, and few take two */
};

struct counter_file {
    const char *name;
    int dir_fd;
    int fd;
    struct metric_set metrics; /* those that it holds, or holds a part of */
    bool is_essential;         /* a poll fails without it */
    bool every_poll;
    bool is_on_memory;
    bool is_in_kernel; /* else it is a sysroot's, and may be replaced or removed */
};

struct counters {
    struct cgroup_set cgroups;
    struct counter_file files[COUNTER_MAX_FILES];
    size_t file_count;
    uint64_t stat_hash; /* of memory.stat when `latest` was read */
    struct sample latest;
    struct memory_parts memory_parts;
    struct device_stack devices;
};

/* A counter that this kernel lacks is left out. The directories and /proc must stay open. */
void counters_open(struct counters *counters, const struct cgroup_set *cgroups, int proc_fd);
void counters_close(struct counters *counters);

/*
 * Fills an empty sample: with every counter if `thorough`, else with the cheap ones. Only memory
 * and CPU time can fail it, and only where their controller has a directory. -ENODEV: the cgroup
 * was removed. In the kernel's files, it allocates nothing, and opens only a new device's in /sys.
 */
int counters_read(struct counters *counters, bool thorough, struct sample *sample,
                  struct error *error);

/* The metrics of a cheap poll, without holding a file. What cannot be read is left out. */
void counters_read_once(const struct cgroup_set *cgroups, struct sample *sample);

/* The held descriptor of a metric's file, for poll(); or -1. */
int counters_kernel_fd(const struct counters *counters, enum metric metric);

/* One metric from the text of its file. -ENOENT if its key is not there. */
int counter_parse(const struct metric_source *source, struct span text, int64_t *value);
