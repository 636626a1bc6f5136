/* Reads a cgroup's memory limit, CPU quota and cpuset. */
#include "cgroup/limits.h"

#include <fcntl.h>

#include "base/file.h"
#include "cgroup/tables.h"

/* v1 shows no limit as 2^63 less one page (PAGE_COUNTER_MAX in include/linux/page_counter.h). */
#define LOWEST_NO_LIMIT_BYTES (INT64_C(1) << 62)

struct setting {
    char text[8192]; /* a cpuset may name every second of 2,048 CPUs */
};

/* Empty if it cannot be read. */
static struct span read_setting(const struct cgroup_place *place, size_t level, const char *file,
                                struct setting *buffer)
{
    char path[PATH_MAX];
    if (!cgroup_place_file(place, level, file, path) ||
        file_read_at(AT_FDCWD, path, buffer->text, sizeof buffer->text) < 0)
        return span_of("");
    return span_trim(span_of(buffer->text));
}

/* "max", -1 and numbers past 63 bits all come out as UNKNOWN. */
static int64_t positive_count(struct span text)
{
    int64_t count;
    return parse_count(text, &count) == 0 && count > 0 ? count : UNKNOWN;
}

static int64_t lowest_limit_bytes(const struct cgroup_place *place, size_t from, size_t to,
                                  const char *file)
{
    int64_t lowest = LOWEST_NO_LIMIT_BYTES;
    struct setting buffer;
    do {
        int64_t limit = positive_count(read_setting(place, from, file, &buffer));
        if (is_known(limit))
            lowest = MIN(lowest, limit);
    } while (from > to && cgroup_place_ascend(place, &from));
    return lowest < LOWEST_NO_LIMIT_BYTES ? lowest : UNKNOWN;
}

int64_t cgroup_memory_limit_bytes(const struct cgroup_place *place, size_t from, size_t to)
{
    return lowest_limit_bytes(place, from, to,
                              place->version == 1 ? "memory.limit_in_bytes" : "memory.max");
}

int64_t cgroup_memory_soft_limit_bytes(const struct cgroup_place *place, size_t from, size_t to)
{
    return lowest_limit_bytes(place, from, to,
                              place->version == 1 ? "memory.soft_limit_in_bytes" : "memory.high");
}

static double quota_at(const struct cgroup_place *place, size_t level)
{
    struct setting buffer;
    bool is_v1 = place->version == 1;
    struct span text = read_setting(place, level, is_v1 ? "cpu.cfs_quota_us" : "cpu.max", &buffer);
    struct span first;
    int64_t quota_us = span_split(&text, ' ', &first) ? positive_count(first) : UNKNOWN;
    if (!is_known(quota_us))
        return NAN;
    int64_t period_us =
        positive_count(is_v1 ? read_setting(place, level, "cpu.cfs_period_us", &buffer) : text);
    return is_known(period_us) ? (double)quota_us / (double)period_us : NAN;
}

double cgroup_cpu_quota(const struct cgroup_place *place, size_t from, size_t to)
{
    double lowest = NAN;
    do {
        double quota = quota_at(place, from);
        if (isnan(lowest) || quota < lowest)
            lowest = quota;
    } while (from > to && cgroup_place_ascend(place, &from));
    return lowest;
}

int64_t cgroup_cpuset_size(const struct cgroup_place *place, size_t from, size_t to)
{
    const char *effective = place->version == 1 ? "cpuset.effective_cpus" : "cpuset.cpus.effective";
    struct setting buffer;
    int64_t size;
    do {
        size = cgroup_count_cpus(read_setting(place, from, effective, &buffer));
        if (!is_known(size))
            size = cgroup_count_cpus(read_setting(place, from, "cpuset.cpus", &buffer));
    } while (!is_known(size) && from > to && cgroup_place_ascend(place, &from));
    return size;
}

int64_t cgroup_chosen_cpuset_size(const struct cgroup_place *place, size_t from, size_t to)
{
    struct setting buffer;
    int64_t size;
    do {
        bool inherits = cgroup_place_has(place, from, "cpuset.cpus") &&
                        !read_setting(place, from, "cpuset.cpus", &buffer).length;
        size = inherits ? UNKNOWN : cgroup_cpuset_size(place, from, from);
    } while (!is_known(size) && from > to && cgroup_place_ascend(place, &from));
    return size;
}
