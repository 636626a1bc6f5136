/* Telling one process from all others. */
#include "proc/identity.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/file.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

int64_t identity_of_boot(void)
{
    char id[64];
    ssize_t length = file_read_at(AT_FDCWD, "/proc/sys/kernel/random/boot_id", id, sizeof id);
    return length > 0 ? (int64_t)(hash_bytes(HASH_START, id, (size_t)length) >> 1) : UNKNOWN;
}

int64_t identity_of_pid_namespace(void)
{
    struct stat link;
    return stat("/proc/self/ns/pid", &link) == 0 ? (int64_t)link.st_ino : UNKNOWN;
}

int identity_read_process(pid_t pid, struct process *process)
{
    AUTO_CLOSE int proc_fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (proc_fd < 0 || process_read(proc_fd, pid, process) < 0) {
        /* /proc may be missing, or hide other users' processes. */
        return kill(pid, 0) < 0 && errno == ESRCH ? -ESRCH : -EACCES;
    }
    return process_has_exited(process) ? -ESRCH : 0;
}

uint64_t identity_hash(int64_t boot, pid_t pid, int64_t start_ticks)
{
    const int64_t parts[] = {pid, start_ticks, boot, identity_of_pid_namespace()};
    uint64_t hash = hash_bytes(HASH_START, parts, sizeof parts);
    return hash ^ hash >> 32;
}

int identity_open_pidfd(pid_t pid)
{
    long fd = syscall(SYS_pidfd_open, pid, 0);
    return fd < 0 ? error_result(errno) : (int)fd;
}

bool identity_is_alive(pid_t pid, int64_t start_ticks)
{
    struct process process;
    int result = identity_read_process(pid, &process);
    if (result < 0)
        return result != -ESRCH;
    return start_ticks == 0 || process.start_ticks == start_ticks;
}
