/* Reads the metric table's counters through held descriptors. */
#include "cgroup/counters.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/file.h"

#ifndef CGROUP2_SUPER_MAGIC
#define CGROUP2_SUPER_MAGIC 0x63677270
#endif

/* memory.stat, the longest, is under 3 KiB. io.stat takes 100 bytes a device. */
enum {
    COUNTER_FILE_MAX_BYTES = 8192
};

/* Searching for the key is several times quicker than splitting all the lines before it. */
static int parse_keyed(struct span text, const char *key, int64_t *value)
{
    size_t length = strlen(key);
    for (size_t from = 0; from < text.length;) {
        const char *found = memmem(text.start + from, text.length - from, key, length);
        if (!found)
            break;
        from = (size_t)(found - text.start) + length;
        struct span rest = {found + length, text.length - from};
        struct span line = {rest.start, 0};
        span_split(&rest, '\n', &line);
        if ((found == text.start || found[-1] == '\n') && (!line.length || line.start[0] == ' '))
            return parse_count(span_trim(line), value);
    }
    return -ENOENT;
}

/* Adds or subtracts a key that old kernels lack. */
static int adjust_by_key(struct span text, const char *key, bool subtract, int64_t *value)
{
    int64_t part;
    int result = key[0] ? parse_keyed(text, key, &part) : -ENOENT;
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    if (subtract)
        *value = MAX(*value - part, 0);
    else if (__builtin_add_overflow(*value, part, value))
        return -ERANGE;
    return 0;
}

/* The number after `key` in the rest of a line, as "KEY=NUMBER" or "KEY NUMBER". */
static int parse_in_line(struct span line, const char *key, int64_t *value)
{
    for (struct span word; span_split(&line, ' ', &word);) {
        if (span_skip_prefix(&word, key) &&
            (word.length ? span_skip_prefix(&word, "=") : span_split(&line, ' ', &word)))
            return parse_count(word, value);
    }
    return -ENOENT;
}

static int parse_nested(const struct metric_source *source, struct span text, int64_t *value)
{
    for (struct span line, subject; span_split(&text, '\n', &line);) {
        if (span_split(&line, ' ', &subject) && span_equals(subject, source->subject))
            return parse_in_line(line, source->key, value);
    }
    return -ENOENT;
}

/* A job that has touched no device has no lines, and its total is 0. */
static int parse_by_device(const char *key, struct span text, struct device_stack *devices,
                           int64_t *total)
{
    struct device_bytes counter = {0};
    for (struct span line, device; span_split(&text, '\n', &line);) {
        int64_t bytes;
        int result = span_split(&line, ' ', &device) ? parse_in_line(line, key, &bytes) : -ENOENT;
        if (result == 0)
            result = device_stack_add(devices, device, bytes, &counter);
        if (result < 0 && result != -ENOENT)
            return result;
    }
    *total = device_stack_total(devices, &counter);
    return is_known(*total) ? 0 : -ENOSPC;
}

static int parse_counter(const struct metric_source *source, struct span text,
                         struct device_stack *devices, int64_t *value)
{
    int result;
    if (source->layout == LAYOUT_NUMBER)
        result = parse_count(span_trim(text), value);
    else if (source->layout == LAYOUT_NESTED)
        result = parse_nested(source, text, value);
    else if (source->layout == LAYOUT_BY_DEVICE)
        result = parse_by_device(source->key, text, devices, value);
    else if ((result = parse_keyed(text, source->key, value)) == 0 &&
             (result = adjust_by_key(text, source->plus, false, value)) == 0)
        result = adjust_by_key(text, source->minus, true, value);
    if (result < 0)
        return result;
    if (source->unit == COUNTER_NANOSECONDS)
        *value /= 1000;
    if (source->unit == COUNTER_TICKS &&
        __builtin_mul_overflow(*value, 1000000 / sysconf(_SC_CLK_TCK), value))
        return -ERANGE;
    return 0;
}

int counter_parse(const struct metric_source *source, struct span text, int64_t *value)
{
    struct device_stack devices;
    device_stack_init(&devices, -1);
    return parse_counter(source, text, &devices, value);
}

/* Where this job's kernel keeps a metric, or NULL. */
static const struct metric_source *source_of(const struct cgroup_set *cgroups, enum metric metric)
{
    const struct metric_reading *row = &metric_readings[metric];
    if (row->v1.file[0] && cgroups->dirs[row->v1.controller].version == 1)
        return &row->v1;
    return row->v2.file[0] && cgroups->dirs[row->v2.controller].version == 2 ? &row->v2 : NULL;
}

static int open_file(struct counter_file *file)
{
    close_fd(&file->fd);
    file->fd = openat(file->dir_fd, file->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return file->fd < 0 ? error_result(errno) : 0;
}

static bool is_essential(enum metric metric)
{
    return metric == METRIC_RSS || metric == METRIC_CPU;
}

static void hold_file(struct counters *counters, int dir_fd, const char *name, enum metric metric)
{
    struct counter_file *file = counters->files;
    const struct counter_file *end = file + counters->file_count;
    while (file < end && (file->dir_fd != dir_fd || strcmp(file->name, name) != 0))
        file++;
    if (file == end) {
        struct statfs system;
        if (counters->file_count == COUNTER_MAX_FILES)
            return;
        *file = (struct counter_file){name, dir_fd, .fd = -1};
        if (open_file(file) < 0 && !is_essential(metric))
            return;
        file->is_in_kernel =
            fstatfs(dir_fd, &system) == 0 &&
            (system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
        counters->file_count++;
    }
    metric_set_put(&file->metrics, metric, true);
    file->is_essential |= is_essential(metric);
    file->is_on_memory = source_of(&counters->cgroups, metric)->controller == CONTROLLER_MEMORY;
    file->every_poll |= metric_readings[metric].every_poll;
}

void counters_open(struct counters *counters, const struct cgroup_set *cgroups, int proc_fd)
{
    device_stack_init(&counters->devices, proc_fd);
    counters->cgroups = *cgroups;
    counters->file_count = 0;
    counters->stat_hash = 0;
    counters->memory_parts = (struct memory_parts){0};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_source *source = source_of(cgroups, metric);
        if (source)
            hold_file(counters, cgroups->dirs[source->controller].fd, source->file, metric);
        if (source && source->plus_file[0])
            hold_file(counters, cgroups->dirs[source->controller].fd, source->plus_file, metric);
    }
}

void counters_close(struct counters *counters)
{
    while (counters->file_count)
        close_fd(&counters->files[--counters->file_count].fd);
}

static bool is_unlinked(int fd)
{
    struct stat status;
    return fstat(fd, &status) < 0 || status.st_nlink == 0;
}

static ssize_t read_file(struct counter_file *file, char *buffer, size_t size)
{
    if (file->fd < 0 || (!file->is_in_kernel && is_unlinked(file->fd))) {
        int result = open_file(file);
        if (result < 0)
            return result == -ENOENT && is_unlinked(file->dir_fd) ? -ENODEV : result;
    }
    return file_reread(file->fd, buffer, size);
}

static int describe_bad_text(const struct metric_source *source, int result, struct error *error)
{
    const char *what = source->key[0] ? source->key : "its value";
    if (result == -ENOENT)
        return error_set(error, EINVAL, "%s: there is no line for %s", source->file, what);
    return error_set(error, EINVAL, "%s: %s is %s", source->file, what,
                     result == -ERANGE ? "too large" : "not a whole number");
}

/* `length` is what read_file() returned. */
static int take_metrics(const struct cgroup_set *cgroups, struct device_stack *devices,
                        const struct counter_file *file, const char *text, ssize_t length,
                        struct sample *sample, struct error *error)
{
    if (length < 0 && !file->is_essential)
        return 0;
    if (length == -ENODEV)
        return error_set(error, ENODEV, "the cgroup was removed");
    if (length < 0)
        return error_system(error, (int)length, "%s", file->name);
    FOR_EACH_METRIC (metric, file->metrics) {
        const struct metric_source *source = source_of(cgroups, metric);
        int64_t value;
        int result = parse_counter(source, (struct span){text, (size_t)length}, devices, &value);
        if (result == 0)
            sample_set(sample, metric, add_known(sample_get(sample, metric), value));
        else if (is_essential(metric))
            return describe_bad_text(source, result, error);
    }
    return 0;
}

/*
 * The kernel counts every page fault in memory.stat, which is read first. While its text stays the
 * same no memory has come or gone, so a cheap poll repeats the figures on memory.
 */
int counters_read(struct counters *counters, bool thorough, struct sample *sample,
                  struct error *error)
{
    char text[COUNTER_FILE_MAX_BYTES];
    uint64_t stat_hash = 0;
    bool is_steady = false;
    for (size_t i = 0; i < counters->file_count; i++) {
        struct counter_file *file = &counters->files[i];
        if (!thorough && !file->every_poll)
            continue;
        ssize_t length = is_steady && file->is_on_memory ? 0 : read_file(file, text, sizeof text);
        if (length > 0 && file->is_in_kernel && metric_set_has(&file->metrics, METRIC_RSS)) {
            stat_hash = hash_bytes(HASH_START, text, (size_t)length);
            is_steady = !thorough && stat_hash == counters->stat_hash;
        }
        if (is_steady && file->is_on_memory) {
            FOR_EACH_METRIC (metric, file->metrics)
                sample_set(sample, metric, sample_get(&counters->latest, metric));
            continue;
        }
        int result =
            take_metrics(&counters->cgroups, &counters->devices, file, text, length, sample, error);
        if (result < 0)
            return result;
    }
    counters->stat_hash = stat_hash;
    counters->latest = *sample;
    memory_parts_settle(&counters->memory_parts, counters->cgroups.hugetlb_pool_bytes, sample);
    return 0;
}

static const struct metric_source *cheap_source_of(const struct cgroup_set *cgroups,
                                                   enum metric metric)
{
    const struct metric_source *source = source_of(cgroups, metric);
    return source && metric_readings[metric].every_poll && source->layout != LAYOUT_BY_DEVICE
               ? source
               : NULL;
}

void counters_read_once(const struct cgroup_set *cgroups, struct sample *sample)
{
    char text[COUNTER_FILE_MAX_BYTES];
    struct metric_set done = {0};
    for (enum metric first = 0; first < METRIC_COUNT; first++) {
        const struct metric_source *source = cheap_source_of(cgroups, first);
        if (!source || metric_set_has(&done, first))
            continue;
        struct counter_file file = {source->file, cgroups->dirs[source->controller].fd, .fd = -1};
        for (enum metric metric = first; metric < METRIC_COUNT; metric++) {
            const struct metric_source *other = cheap_source_of(cgroups, metric);
            if (other && strcmp(other->file, file.name) == 0) {
                metric_set_put(&file.metrics, metric, true);
                metric_set_put(&done, metric, true);
            }
        }
        take_metrics(cgroups, NULL, &file, text, read_file(&file, text, sizeof text), sample, NULL);
        close_fd(&file.fd);
    }
    memory_parts_settle(&(struct memory_parts){0}, cgroups->hugetlb_pool_bytes, sample);
}

int counters_kernel_fd(const struct counters *counters, enum metric metric)
{
    for (size_t i = 0; i < counters->file_count; i++) {
        if (metric_set_has(&counters->files[i].metrics, metric) && counters->files[i].is_in_kernel)
            return counters->files[i].fd;
    }
    return -1;
}
