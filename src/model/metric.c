/* The metric table. Polling, the record, the series, the columns and `doctor` loop over it. */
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
#define PLAIN(owner, name) NUMBER(owner, name, .layout = LAYOUT_NUMBER)
#define MEMORY_STAT(...) KEYED(MEMORY, "memory.stat", __VA_ARGS__)

// clang-format off
const struct metric_row metrics[METRIC_COUNT] = {
    [METRIC_RSS] = {
        {"rss_bytes", "MEMORY", CELL_BYTES, "anonymous plus shared memory"},
        {"max_rss_sampled_bytes", "SAMPLED", CELL_BYTES, "the most memory that a poll saw"},
        FOLD_PEAK, .every_poll = true,
        .v1 = MEMORY_STAT("total_rss", .plus = "total_shmem"),
        .v2 = MEMORY_STAT("anon", .plus = "shmem"),
    },
    [METRIC_CPU] = {
        {"cpu_time_ms", "CPU", CELL_DURATION_MS, "user plus system CPU time"},
        {"cpu_time_ms", "CPU TIME", CELL_DURATION_MS, "user plus system CPU time"},
        FOLD_TOTAL, .every_poll = true,
        .v1 = NUMBER(CPUACCT, "cpuacct.usage", .unit = COUNTER_NANOSECONDS),
        .v2 = KEYED(CPUACCT, "cpu.stat", "usage_usec"),
    },
    [METRIC_CACHE] = {
        {"cache_bytes", "CACHE", CELL_BYTES, "page cache, without shared memory"},
        {"max_cache_bytes", "CACHE", CELL_BYTES, "the most page cache"},
        FOLD_PEAK, .every_poll = true,
        .v1 = MEMORY_STAT("total_cache", .minus = "total_shmem"),
        .v2 = MEMORY_STAT("file", .minus = "shmem"),
    },
    [METRIC_SWAP] = {
        {"swap_bytes", "SWAP", CELL_BYTES, "memory that is swapped out"},
        {"max_swap_bytes", "SWAP", CELL_BYTES, "the most memory swapped out"},
        FOLD_PEAK,
        .v1 = MEMORY_STAT("total_swap"),
        .v2 = PLAIN(MEMORY, "memory.swap.current"),
    },
    [METRIC_HUGETLB] = {
        {"hugetlb_bytes", "HUGETLB", CELL_BYTES, "reserved huge pages, which memory leaves out"},
        {"max_hugetlb_bytes", "HUGETLB", CELL_BYTES, "the most reserved huge pages (hugetlbfs)"},
        FOLD_PEAK,
        .v1 = NUMBER(HUGETLB, "hugetlb.2MB.usage_in_bytes",
                     .plus_file = "hugetlb.1GB.usage_in_bytes"),
        .v2 = NUMBER(HUGETLB, "hugetlb.2MB.current", .plus_file = "hugetlb.1GB.current"),
    },
    [METRIC_THP] = {
        {"thp_bytes", "THP", CELL_BYTES, "the part of memory in transparent huge pages"},
        {"max_thp_bytes", "THP", CELL_BYTES, "the most memory in transparent huge pages"},
        FOLD_PEAK, .every_poll = true,
        .v1 = MEMORY_STAT("total_rss_huge"),
        .v2 = MEMORY_STAT("anon_thp", .plus = "shmem_thp"),
    },
    [METRIC_TASKS] = {
        {"tasks", "TASKS", CELL_COUNT, "processes and threads"},
        {"max_tasks", "TASKS", CELL_COUNT, "the most processes and threads"},
        FOLD_PEAK,
        .v1 = PLAIN(PIDS, "pids.current"),
        .v2 = PLAIN(PIDS, "pids.current"),
    },
    [METRIC_CPU_USER] = {
        {"cpu_user_ms", "USER CPU", CELL_DURATION_MS, "CPU time in the job's own code"},
        {"cpu_user_ms", "USER CPU", CELL_DURATION_MS, "CPU time in the job's own code"},
        FOLD_TOTAL,
        .v1 = KEYED(CPUACCT, "cpuacct.stat", "user", .unit = COUNTER_TICKS),
        .v2 = KEYED(CPUACCT, "cpu.stat", "user_usec"),
    },
    [METRIC_CPU_SYSTEM] = {
        {"cpu_system_ms", "SYSTEM CPU", CELL_DURATION_MS, "CPU time in the kernel"},
        {"cpu_system_ms", "SYSTEM CPU", CELL_DURATION_MS, "CPU time in the kernel"},
        FOLD_TOTAL,
        .v1 = KEYED(CPUACCT, "cpuacct.stat", "system", .unit = COUNTER_TICKS),
        .v2 = KEYED(CPUACCT, "cpu.stat", "system_usec"),
    },
    [METRIC_THROTTLED] = {
        {"throttled_ms", "THROTTLED", CELL_DURATION_MS, "time held back by a CPU quota"},
        {"throttled_ms", "THROTTLED", CELL_DURATION_MS,
         "time held back by a CPU quota, summed over CPUs"},
        FOLD_TOTAL,
        .v1 = KEYED(CPU, "cpu.stat", "throttled_time", .unit = COUNTER_NANOSECONDS),
        .v2 = KEYED(CPU, "cpu.stat", "throttled_usec"),
    },
    [METRIC_IO_READ] = {
        {"io_read_bytes", "READ", CELL_BYTES, "read from block devices"},
        {"io_read_bytes", "READ", CELL_BYTES, "read from block devices"},
        FOLD_TOTAL,
        .v1 = NESTED(IO, "blkio.throttle.io_service_bytes_recursive", "Read"),
        .v2 = NESTED(IO, "io.stat", "rbytes"),
    },
    [METRIC_IO_WRITE] = {
        {"io_write_bytes", "WRITTEN", CELL_BYTES, "written to block devices"},
        {"io_write_bytes", "WRITTEN", CELL_BYTES, "written to block devices"},
        FOLD_TOTAL,
        .v1 = NESTED(IO, "blkio.throttle.io_service_bytes_recursive", "Write"),
        .v2 = NESTED(IO, "io.stat", "wbytes"),
    },
    [METRIC_CPU_PRESSURE] = {
        {"cpu_pressure_ms", "CPU WAIT", CELL_DURATION_MS, "time some task waited for a CPU"},
        {"cpu_pressure_ms", "CPU WAIT", CELL_DURATION_MS, "time some task waited for a CPU"},
        FOLD_TOTAL,
        .v2 = NESTED(PRESSURE, "cpu.pressure", "total", .subject = "some"),
    },
    [METRIC_MEMORY_PRESSURE] = {
        {"memory_pressure_ms", "MEMORY WAIT", CELL_DURATION_MS, "time some task waited for memory"},
        {"memory_pressure_ms", "MEMORY WAIT", CELL_DURATION_MS, "time some task waited for memory"},
        FOLD_TOTAL,
        .v2 = NESTED(PRESSURE, "memory.pressure", "total", .subject = "some"),
    },
    [METRIC_IO_PRESSURE] = {
        {"io_pressure_ms", "I/O WAIT", CELL_DURATION_MS, "time some task waited for I/O"},
        {"io_pressure_ms", "I/O WAIT", CELL_DURATION_MS, "time some task waited for I/O"},
        FOLD_TOTAL,
        .v2 = NESTED(PRESSURE, "io.pressure", "total", .subject = "some"),
    },
    [METRIC_MAJOR_FAULTS] = {
        {"major_faults", "FAULTS", CELL_COUNT, "page faults that needed I/O"},
        {"major_faults", "FAULTS", CELL_COUNT, "page faults that needed I/O"},
        FOLD_TOTAL, .every_poll = true,
        .v1 = MEMORY_STAT("total_pgmajfault"),
        .v2 = MEMORY_STAT("pgmajfault"),
    },
    [METRIC_OOM_KILLS] = {
        {"oom_kills", "OOM KILLS", CELL_COUNT, "processes killed for lack of memory"},
        {"oom_kills", "OOM KILLS", CELL_COUNT, "processes killed for lack of memory"},
        FOLD_TOTAL,
        .v1 = KEYED(MEMORY, "memory.oom_control", "oom_kill"),
        .v2 = KEYED(MEMORY, "memory.events", "oom_kill"),
    },
    [METRIC_CHARGED] = {
        {"charged_bytes", "CHARGED", CELL_BYTES, "all that counts against the limit, cache too"},
        .fold = FOLD_PEAK, .every_poll = true,
        .v1 = PLAIN(MEMORY, "memory.usage_in_bytes"),
        .v2 = PLAIN(MEMORY, "memory.current"),
    },
    [METRIC_KERNEL_PEAK] = {
        {"kernel_peak_bytes", "KERNEL PEAK", CELL_BYTES, "the kernel's high-water mark"},
        .fold = FOLD_PEAK, .every_poll = true,
        .v1 = PLAIN(MEMORY, "memory.max_usage_in_bytes"),
        .v2 = PLAIN(MEMORY, "memory.peak"),
    },
    [METRIC_PAGE_FAULTS] = {
        {"page_faults", "FAULTS", CELL_COUNT, "page faults of any kind"},
        .fold = FOLD_TOTAL, .every_poll = true,
        .v1 = MEMORY_STAT("total_pgfault"),
        .v2 = MEMORY_STAT("pgfault"),
    },
    [METRIC_THP_FAULTS] = {
        {"thp_faults", "THP FAULTS", CELL_COUNT, "page faults served with a huge page"},
        .fold = FOLD_TOTAL, .every_poll = true,
        .v2 = MEMORY_STAT("thp_fault_alloc"),
    },
    [METRIC_PAGES_CHARGED] = {
        {"pages_charged", "PAGES", CELL_COUNT, "pages of any kind and size that were charged"},
        .fold = FOLD_TOTAL, .every_poll = true,
        .v1 = MEMORY_STAT("total_pgpgin"),
    },
    [METRIC_PAGES_RECLAIMED] = {
        {"pages_reclaimed", "RECLAIMED", CELL_COUNT, "pages that the kernel took back"},
        .fold = FOLD_TOTAL, .every_poll = true,
        .v2 = MEMORY_STAT("pgsteal"),
    },
    [METRIC_LIMIT_OOMS] = {
        {"limit_ooms", "OOMS", CELL_COUNT, "times that a limit in or below the cgroup ran out"},
        .fold = FOLD_TOTAL,
        .v2 = KEYED(MEMORY, "memory.events", "oom"),
    },
};
// clang-format on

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
    bool is_time = metrics[metric].series.type == CELL_DURATION_MS;
    return is_time && is_known(value) ? value / 1000 : value;
}

int64_t sample_distance(const struct sample *a, const struct sample *b, enum metric metric)
{
    if (!sample_has(a, metric) || !sample_has(b, metric))
        return 0;
    return llabs(a->values[metric] - b->values[metric]);
}

void sample_raise(struct sample *sample, const struct sample *other)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        sample_set(sample, metric, MAX(sample_get(sample, metric), sample_get(other, metric)));
}
