/* For a child that must not keep its parent's pipes, terminal or files open. */
#include "base/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum {
    KEPT_FD = STDERR_FILENO + 1,
    STOP_CHECK_MS = 50,
};

bool each_open_descriptor(int lowest, void (*visit)(int fd))
{
    AUTO_CLOSEDIR DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int64_t fd;
        if (parse_count(span_of(entry->d_name), &fd) == 0 && fd >= lowest && fd != dirfd(listing))
            visit((int)fd);
    }
    return listing != NULL;
}

static void close_descriptor(int fd)
{
    close(fd);
}

void close_descriptors_from(int lowest)
{
    /* close_range came with Linux 5.9. The limit can be a billion, too many to try one by one. */
    if (syscall(SYS_close_range, lowest, ~0U, 0) == 0 ||
        each_open_descriptor(lowest, close_descriptor))
        return;
    for (int fd = lowest; fd < 4096; fd++)
        close(fd);
}

int detach_descriptors(int keep_fd)
{
    if (keep_fd >= 0 && keep_fd != KEPT_FD)
        keep_fd = dup2(keep_fd, KEPT_FD);
    if (keep_fd >= 0)
        fcntl(keep_fd, F_SETFD, FD_CLOEXEC);
    close_descriptors_from(keep_fd >= 0 ? KEPT_FD + 1 : KEPT_FD);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    /* Something must hold these three, or a stray message would land in a file of the job's. */
    if (open("/dev/null", O_RDWR) < 0)
        open("/", O_RDONLY);
    dup2(STDIN_FILENO, STDOUT_FILENO);
    dup2(STDIN_FILENO, STDERR_FILENO);
    return keep_fd;
}

void reap_exiting_child(pid_t child)
{
    for (;;) {
        int status;
        pid_t changed = waitpid(child, &status, WUNTRACED);
        if (changed < 0 ? errno != EINTR : !WIFSTOPPED(status))
            return;
        kill(child, SIGCONT);
    }
}

bool await_child_input(pid_t child, int fd, int64_t wait_ms)
{
    int64_t began_ms = clock_uptime_ms();
    for (int64_t left_ms; (left_ms = wait_ms - (clock_uptime_ms() - began_ms)) > 0;) {
        siginfo_t change = {0};
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)MIN(left_ms, STOP_CHECK_MS)) > 0)
            return true;
        if (waitid(P_PID, (id_t)child, &change, WSTOPPED | WNOHANG) == 0 && change.si_pid)
            kill(child, SIGCONT);
    }
    return false;
}

void call_detached(void (*work)(void *context), void *context, int wait_ms)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    pid_t child = fork();
    if (child == 0) {
        struct stat stream;
        dup2(writer, KEPT_FD);
        close_descriptors_from(KEPT_FD + 1);
        close(STDIN_FILENO);
        close(STDOUT_FILENO);
        if (fstat(STDERR_FILENO, &stream) < 0 || !S_ISREG(stream.st_mode))
            close(STDERR_FILENO);
        work(context);
        _exit(EXIT_SUCCESS);
    }
    close_fd(&writer);
    if (child > 0 && await_child_input(child, reader, wait_ms))
        reap_exiting_child(child);
}
