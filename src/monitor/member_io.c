/* Sums /proc/PID/io over a cgroup. */
#include "monitor/member_io.h"

#include "cgroup/members.h"
#include "proc/io.h"

struct io_sum {
    int proc_fd;
    int64_t bytes;
};

static int add_process_io(void *context, pid_t pid)
{
    struct io_sum *sum = context;
    struct io_counters io;
    if (pid > 0 && pid != getpid() && io_counters_read(sum->proc_fd, pid, false, &io) == 0)
        sum->bytes =
            add_known(sum->bytes, add_known(io.device_read_bytes, io.device_written_bytes));
    return 0;
}

int64_t member_io_bytes(int proc_fd, int cgroup_fd)
{
    struct io_sum sum = {proc_fd, UNKNOWN};
    cgroup_each_pid(cgroup_fd, add_process_io, &sum);
    return sum.bytes;
}
