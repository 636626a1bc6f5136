/* Reads /proc/PID/io (the kernel's Documentation/filesystems/proc.rst, section 3.3). */
#include "proc/io.h"

#include <errno.h>

#include "proc/files.h"

enum {
    /* A timerfd or an eventfd passes 8 bytes a call, and a wake-up pipe 1. */
    WAKE_UP_BYTES = 8,
    /* Starting `sleep` takes 70 to 100 faults, and reads 2 to 7 KiB of headers and locale data. */
    STARTUP_BYTES_PER_FAULT = 128,
};

static int read_io_file(int proc_fd, pid_t pid, const char *name, struct io_counters *io)
{
    int64_t reads, writes;
    const struct proc_field fields[] = {
        {"rchar", &io->read_bytes},
        {"wchar", &io->written_bytes},
        {"syscr", &reads},
        {"syscw", &writes},
        {"read_bytes", &io->device_read_bytes},
        {"write_bytes", &io->device_written_bytes},
    };
    int result = proc_fields_read(proc_fd, pid, name, fields, ARRAY_LENGTH(fields));
    if (result == 0 && !is_known(io->read_bytes))
        result = -ENODATA;
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        *fields[i].value = MAX(*fields[i].value, 0);
    io->reads = (uint32_t)reads;
    io->writes = (uint32_t)writes;
    return result;
}

static struct io_counters growth(const struct io_counters *before, const struct io_counters *after)
{
    return (struct io_counters){
        MAX(after->read_bytes - before->read_bytes, 0),
        MAX(after->written_bytes - before->written_bytes, 0),
        after->reads - before->reads,
        after->writes - before->writes,
        MAX(after->device_read_bytes - before->device_read_bytes, 0),
        MAX(after->device_written_bytes - before->device_written_bytes, 0),
    };
}

int io_counters_read(int proc_fd, pid_t pid, bool children_only, struct io_counters *io)
{
    int result = read_io_file(proc_fd, pid, "io", io);
    if (result < 0 || !children_only)
        return result;
    char name[32];
    struct io_counters own;
    TEXT_FORMAT(name, "task/%d/io", pid);
    result = read_io_file(proc_fd, pid, name, &own);
    *io = growth(&own, io);
    return result;
}

static bool are_wake_ups(int64_t bytes, int64_t calls)
{
    return bytes == 0 || (bytes - 1) / WAKE_UP_BYTES < calls;
}

int64_t io_progress_bytes(const struct io_counters *before, const struct io_counters *after,
                          int64_t startup_faults)
{
    struct io_counters added = growth(before, after);
    int64_t read = MAX(added.read_bytes - MAX(startup_faults, 0) * STARTUP_BYTES_PER_FAULT, 0);
    int64_t written = added.written_bytes;
    if (are_wake_ups(added.read_bytes, added.reads)) {
        /* A short line in a log is progress. A byte that the process reads back itself is not. */
        if (are_wake_ups(written, added.writes) && written <= added.read_bytes)
            written = 0;
        read = 0;
    }
    /* Mapped files show only at the device. */
    return MAX(add_known(read, written),
               add_known(added.device_read_bytes, added.device_written_bytes));
}
