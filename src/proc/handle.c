/* Learns another process's exit status from its pidfd, or from /proc while it is a zombie. */
#include "proc/handle.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "proc/identity.h"

/* struct pidfd_info and its ioctl, from linux/pidfd.h of Linux 6.15. Older headers lack them. */
struct pidfd_exit_info {
    uint64_t mask;
    uint32_t ids[13];
    int32_t wait_status;
};
#define PIDFD_GET_EXIT_INFO _IOWR(0xFF, 11, struct pidfd_exit_info)

enum {
    PIDFD_HAS_EXIT = 1 << 3,
    REAP_WAIT_MS = 50,
};

/* The kernel guards this link as it guards the exit code, but says when it refuses. */
static bool may_inspect(pid_t pid)
{
    char path[32];
    char target;
    TEXT_FORMAT(path, "/proc/%d/exe", pid);
    return readlink(path, &target, 1) >= 0 || errno == ENOENT;
}

void process_handle_open(struct process_handle *handle, pid_t pid)
{
    char path[32];
    struct process process;
    *handle = NO_PROCESS;
    if (!pid)
        return;
    TEXT_FORMAT(path, "/proc/%d/stat", pid);
    int pidfd = identity_open_pidfd(pid);
    handle->pid = pid;
    handle->pidfd = MAX(pidfd, -1);
    handle->stat_fd = open(path, O_RDONLY | O_CLOEXEC);
    int result = identity_read_process(pid, &process);
    if (result != -ESRCH)
        handle->start_ticks = result == 0 ? process.start_ticks : 0;
    if (result == 0 && may_inspect(pid))
        TEXT_COPY(handle->readable_as, process.name);
}

void process_handle_close(struct process_handle *handle)
{
    close_fd(&handle->pidfd);
    close_fd(&handle->stat_fd);
    *handle = NO_PROCESS;
}

bool process_handle_is_alive(const struct process_handle *handle)
{
    if (!is_known(handle->start_ticks))
        return false;
    if (handle->pidfd >= 0)
        return poll(&(struct pollfd){handle->pidfd, POLLIN, 0}, 1, 0) <= 0;
    return identity_is_alive(handle->pid, handle->start_ticks);
}

static int64_t read_zombie(const struct process_handle *handle, struct process *process)
{
    char text[1280];
    ssize_t length = handle->stat_fd < 0 ? -1 : file_reread(handle->stat_fd, text, sizeof text);
    if (length < 0 || process_parse((struct span){text, (size_t)length}, process) < 0 ||
        !process_has_exited(process))
        return UNKNOWN;
    return process->has_wait_status ? process->wait_status : UNKNOWN;
}

static int64_t wait_status_of_zombie(const struct process_handle *handle)
{
    struct process process;
    int64_t wait_status = read_zombie(handle, &process);
    if (wait_status != 0)
        return wait_status;
    /* The field is also 0 where we may not see it, as after the exec of a setuid program. */
    if (!may_inspect(handle->pid))
        return UNKNOWN;
    bool is_same_program = handle->readable_as[0] && !strcmp(process.name, handle->readable_as);
    return is_same_program ? 0 : read_zombie(handle, &process);
}

static int64_t wait_status_of_reaped(int pidfd)
{
    struct pidfd_exit_info info = {.mask = PIDFD_HAS_EXIT};
    if (ioctl(pidfd, PIDFD_GET_EXIT_INFO, &info) < 0)
        return UNKNOWN;
    /* It is still a zombie. A pidfd hangs up when that ends. */
    if (!(info.mask & PIDFD_HAS_EXIT)) {
        poll(&(struct pollfd){pidfd, 0, 0}, 1, REAP_WAIT_MS);
        info.mask = PIDFD_HAS_EXIT;
        if (ioctl(pidfd, PIDFD_GET_EXIT_INFO, &info) < 0)
            return UNKNOWN;
    }
    return info.mask & PIDFD_HAS_EXIT ? info.wait_status : UNKNOWN;
}

int64_t process_handle_exit_status(const struct process_handle *handle)
{
    int64_t wait_status = wait_status_of_zombie(handle);
    if (!is_known(wait_status) && handle->pidfd >= 0)
        wait_status = wait_status_of_reaped(handle->pidfd);
    return is_known(wait_status) ? process_exit_status((int)(wait_status & 0xffff)) : UNKNOWN;
}
