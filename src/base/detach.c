/* For a child that must not keep its parent's pipes, terminal or files open. */
#include "base/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum {
    KEPT_FD = STDERR_FILENO + 1,
    STOP_CHECK_MS = 50,
};

void each_open_descriptor(int lowest, void (*visit)(void *context, int fd), void *context)
{
    AUTO_CLOSEDIR DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int64_t fd;
        if (parse_count(span_of(entry->d_name), &fd) == 0 && fd >= lowest && fd != dirfd(listing))
            visit(context, (int)fd);
    }
    /* The limit can be a billion, too many to try one by one. */
    for (int fd = lowest; !listing && fd < 4096; fd++) {
        if (fcntl(fd, F_GETFD) >= 0)
            visit(context, fd);
    }
}

static void close_descriptor(void *context, int fd)
{
    (void)context;
    close(fd);
}

void close_descriptors_from(int lowest)
{
    /* close_range came with Linux 5.9. */
    if (syscall(SYS_close_range, lowest, ~0U, 0) < 0)
        each_open_descriptor(lowest, close_descriptor, NULL);
}

bool descriptor_is_file(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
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

struct kept_descriptors {
    bool (*keeps)(int fd);
    int done_fd;
};

static void close_unless_kept(void *context, int fd)
{
    const struct kept_descriptors *kept = context;
    if (fd != kept->done_fd && !(kept->keeps && kept->keeps(fd)))
        close(fd);
}

static _Noreturn void be_called_child(const struct child_call *call, int done_fd)
{
    if (call->is_killed_if_late)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A library's last words on stderr must not pass for the byte that says the work is done. */
    if (done_fd <= STDERR_FILENO)
        done_fd = fcntl(done_fd, F_DUPFD_CLOEXEC, KEPT_FD);
    each_open_descriptor(STDIN_FILENO, close_unless_kept,
                         &(struct kept_descriptors){call->keeps, done_fd});
    call->work(call->context);
    _exit(write(done_fd, "", 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

int call_in_child(const struct child_call *call)
{
    int64_t deadline_ms = clock_uptime_ms() + call->wait_ms;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_result(errno);
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    pid_t child = fork();
    if (child < 0)
        return error_result(errno);
    if (child == 0)
        be_called_child(call, writer);
    close_fd(&writer);
    /* Wait for the pipe's end too: an exit can hang as it closes a file. */
    bool is_done = false;
    for (char byte; await_child_input(child, reader, deadline_ms - clock_uptime_ms());) {
        if (is_done || read(reader, &byte, 1) != 1) {
            reap_exiting_child(child);
            return is_done ? 0 : -ECHILD;
        }
        is_done = true;
    }
    if (call->is_killed_if_late)
        kill(child, SIGKILL);
    return is_done ? 0 : -ETIMEDOUT;
}

static bool is_log_file(int fd)
{
    return fd == STDERR_FILENO && descriptor_is_file(fd);
}

void call_detached(void (*work)(void *context), void *context, int wait_ms)
{
    call_in_child(&(struct child_call){work, context, wait_ms, is_log_file});
}

void *shared_memory_new(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}
